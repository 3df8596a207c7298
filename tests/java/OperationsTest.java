import java.io.BufferedInputStream;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.pixact.ArithmeticOps;
import org.pixact.GpuStream;
import org.pixact.Image;
import org.pixact.Memory;
import org.pixact.Numbers;
import org.pixact.Pipeline;
import org.pixact.SampleType;
import org.pixact.Stage;
import org.pixact.Stages;

/** Every operation, with every type and every value of its enums, gives C++'s bytes. */
final class OperationsTest {
  static void testEveryOperationGivesTheBytesOfCpp() throws Exception {
    repeatEveryCase(Memory.HOST, GpuStream.DEFAULT);
  }

  static void repeatEveryCase(Memory memory, GpuStream stream) throws Exception {
    Map<String, Method> methods = wholeMethods();
    Set<String> uncalled = new TreeSet<>(methods.keySet());
    Process recorder = new ProcessBuilder("pixact", "selftest", "--record")
                           .redirectError(ProcessBuilder.Redirect.INHERIT)
                           .start();
    int count = 0;
    try (InputStream in = new BufferedInputStream(recorder.getInputStream())) {
      for (Case next; (next = Case.read(in, memory)) != null; count++) {
        try (Case recorded = next) {
          repeat(recorded, methods.get(next.name), methods.get(next.name + "Into"), stream);
        } catch (Exception | AssertionError failure) {
          throw new AssertionError(next.line + " on " + next.images("source"), failure);
        }
        uncalled.removeAll(List.of(next.name, next.name + "Into"));
      }
    }
    Checks.equal(recorder.waitFor(), 0);
    Checks.equal(uncalled, Set.of());
    System.out.println(count + " cases of " + methods.size() + " methods");
  }

  /** The overload of each name that takes a stream, and no size for its result. */
  static Map<String, Method> wholeMethods() throws Exception {
    Path path = Path.of(Image.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Map<String, Method> methods = new HashMap<>();
    try (JarFile jar = new JarFile(path.toFile())) {
      for (String file : jar.stream().map(JarEntry::getName).toList()) {
        if (!file.endsWith("Ops.class")) {
          continue;
        }
        for (Method method : Class.forName(file.split("\\.")[0].replace('/', '.')).getMethods()) {
          var names = parameterNames(method);
          if (Modifier.isStatic(method.getModifiers()) && names.contains("stream")
              && !names.contains("resultSize")) {
            methods.put(method.getName(), method);
          }
        }
      }
    }
    Checks.check(methods.containsKey("warpAffineInto"), "the jar's methods were not found");
    return methods;
  }

  private static void repeat(Case recorded, Method plain, Method into, GpuStream stream)
      throws Exception {
    List<Image> expected = recorded.images("after");
    Method writing = into != null ? into : plain;
    writing.invoke(null, recorded.arguments(writing, into != null, stream));
    for (int i = 0; i < expected.size(); i++) {
      try (Image result = recorded.images("before").get(i).to(Memory.HOST, 0, stream)) {
        Checks.same(result, expected.get(i));
      }
    }
    if (into == null) {
      return;
    }
    List<Object> made = parts(plain.invoke(null, recorded.arguments(plain, true, stream)));
    Checks.equal(made.size(), expected.size());
    if (plain.getReturnType() == Image.class) {
      checkStage(recorded, (Image) made.getFirst(), stream);
    }
    // C++ wrote over noise, which shows where pixels are kept.
    boolean keepsPixels = recorded.flags.containsValue("keep");
    for (int i = 0; i < made.size(); i++) {
      if (made.get(i) instanceof Image image) {
        try (image; Image onHost = image.to(Memory.HOST, 0, stream)) {
          Checks.equal(onHost.shape(), expected.get(i).shape());
          Checks.check(
              keepsPixels || Arrays.equals(Checks.bytes(onHost), Checks.bytes(expected.get(i))),
              "the new result differs");
        }
      } else {
        Checks.equal(
            made.get(i) instanceof Numbers n ? n.toArray() : new double[] {(long) made.get(i)},
            doubles(expected.get(i)));
      }
    }
  }

  private static void checkStage(Case recorded, Image expected, GpuStream stream) throws Exception {
    Method whole = Arrays.stream(Stages.class.getMethods())
                       .filter(method -> method.getName().equals(recorded.name))
                       .filter(method -> !parameterNames(method).contains("resultSize"))
                       .max(Comparator.comparing(Method::getParameterCount))
                       .orElseThrow();
    Stage stage = (Stage) whole.invoke(null, recorded.arguments(whole, false, stream));
    var input = Pipeline.Input.of(recorded.planes());
    try (Pipeline pipeline = Pipeline.of(stage);
         Image result = pipeline.run(List.of(input), Pipeline.Layout.NHWC, stream)) {
      if (result.memory() == Memory.DEVICE) {
        stream.synchronize();
      }
      Checks.same(result, expected);
    }
  }

  private static List<String> parameterNames(Method method) {
    return Arrays.stream(method.getParameters()).map(Parameter::getName).toList();
  }

  static List<Object> parts(Object result) throws Exception {
    if (!result.getClass().isRecord()) {
      return List.of(result);
    }
    List<Object> parts = new ArrayList<>();
    for (RecordComponent component : result.getClass().getRecordComponents()) {
      parts.add(component.getAccessor().invoke(result));
    }
    return parts;
  }

  private static double[] doubles(Image image) {
    if (image.type() == SampleType.I64 || image.type() == SampleType.U64) {
      return Arrays.stream(image.toLongArray()).asDoubleStream().toArray();
    }
    try (Image wide = ArithmeticOps.cast(image, SampleType.F64)) {
      return wide.toDoubleArray();
    }
  }
}
