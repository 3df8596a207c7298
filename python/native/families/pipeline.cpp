// Pipelines: building them, and running them on arrays.
#include <pixact/prepare.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "native/stage_arguments.h"

namespace pixact::python {
namespace {

Array array_of(std::string_view name, nb::handle given) {
  Array array(name, given, Access::read);
  if (name == "mask" && array.type != SampleType::u8) {
    return {name, array.library.attr("nonzero")(given), Access::read};
  }
  if (!array.is_bool) return array;
  return {name, array.library.attr("zeros_and_ones")(given), Access::read};
}

/// The array's images, or a copy's if views cannot describe them.
Stack images_of(std::string_view name, Array array, std::string_view axes) {
  Stack stack(name, std::move(array), axes);
  if (stack.is_interleaved()) return stack;
  const nb::handle library = stack.array.library;
  const nb::object copy = library.attr("pack")(stack.array.object, stack.channels_first());
  stack = Stack(name, Array(name, copy, Access::read), interleaved(axes));
  stack.array.library = library;
  require(stack.is_interleaved(), "{} has strides that pixact cannot use; make it contiguous",
          name);
  return stack;
}

Stage warp_by_matrix(StageArguments& given) {
  Size size;
  WarpOptions options;
  given.option("shape", size);
  given.option("interpolation", options.interpolation);
  given.option("border", options.border);
  given.option("fill", options.fill);
  given.option("inverse", options.inverse);
  return stages::warp_by_matrix(size, options);
}

Stage make_stage(std::string_view name, StageArguments given) {
  if (name == "crop_to_box") return stages::crop_to_box();
  if (name == "warp_by_matrix") return warp_by_matrix(given);
  const auto makers = derived_stages();
  const auto maker = std::ranges::find(makers, name, &StageMaker::name);
  require(maker != makers.end(), "there is no stage {}", name);
  return maker->make(given);
}

/// A pipeline, and the arrays that its stages borrow.
struct Chain {
  Pipeline pipeline;
  std::vector<Stack> images;

  [[nodiscard]] int planes() const {
    return pipeline.stages().empty() ? 1 : pipeline.stages().front().planes;
  }
  [[nodiscard]] bool has(std::string_view stage) const {
    return std::ranges::count(pipeline.stages(), stage, &Stage::name) > 0;
  }
};

Chain then(Chain chain, const nb::str& name, const nb::tuple& arguments) {
  chain.pipeline.append(make_stage(name.c_str(), {arguments, chain.images}));
  return chain;
}

/// The inputs of a run, and the arrays that they lie in.
class Inputs {
 public:
  Inputs(const Chain& chain, nb::handle source_layout) : chain_(chain) {
    static constexpr Choice kLayouts[]{
        {"HWC", 0}, {"CHW", 1}, {"NHWC", 0}, {"NCHW", 1}, {"NHW", 2}};
    is_told_ = !source_layout.is_none();
    const auto layout = is_told_ ? choose("source_layout", source_layout, kLayouts) : 0;
    channels_first_ = layout == 1;
    is_grey_stack_ = layout == 2;
  }

  /// An image or a frame's planes; with `may_be_many`, also an array of four dimensions.
  void add(nb::handle given, bool may_be_many) {
    if (const int planes = chain_.planes(); planes > 1) {
      if (!PyTuple_Check(given.ptr()) || std::cmp_not_equal(nb::len(given), planes)) {
        fail_type("{} reads a tuple of {} planes", chain_.pipeline.stages().front().name, planes);
      }
      PipelineInput& input = all.emplace_back();
      for (int i = 0; i < planes; ++i) input.planes[i] = borrow(argument(given, i), false).image(0);
      return;
    }
    const Stack& stack = borrow(given, may_be_many);
    for (std::int64_t i = 0; i < stack.item.length; ++i) all.push_back({{stack.image(i)}});
  }

  /// Gives each input its row of numbers. A single input serves them all.
  template <class Set>
  void assign(std::string_view name, std::string_view stage, nb::handle given, bool is_shared,
              const Set& set) {
    require(given.is_none() != chain_.has(stage), "give {} if, and only if, there is a stage {}",
            name, stage);
    if (given.is_none()) return;
    const std::size_t count = nb::len(given);
    if (is_shared && all.size() == 1) all.resize(count, PipelineInput(all.front()));
    require(count == all.size(), "there are {} image(s), but {} has {} item(s)", all.size(), name,
            count);
    for (std::size_t i = 0; i < count; ++i) set(given[i], all[i]);
  }

  std::vector<PipelineInput> all;
  std::deque<Stack> arrays;
  PipelineInput sample;  ///< Gives the result's shape, even if there are no boxes.

 private:
  const Stack& borrow(nb::handle given, bool may_be_many) {
    Array array = array_of("source", given);
    if (is_grey_stack_) {
      require(may_be_many && array.rank == 3,
              "source_layout='NHW' needs `batch` and one array of 3 dimensions");
      return arrays.emplace_back(images_of("source", std::move(array), "NHW"));
    }
    const bool is_many = may_be_many && array.rank == 4;
    const bool is_shared = chain_.has("crop_to_box") || chain_.has("warp_by_matrix");
    if (!is_told_ && (is_many || (may_be_many && array.rank == 3 && !is_shared))) {
      require(array.lengths[array.rank - 1] <= 4,
              "source has the shape {}; say what its axes are with source_layout='NCHW', 'NHWC' or "
              "'NHW'",
              array.shape_text());
    }
    const std::string_view axes = channels_first_ ? "NCHW" : "NHWC";
    if (array.rank != 2 && !is_many) {
      require(array.rank == 3, "source has the shape {}; an image has 2 or 3 dimensions{}",
              array.shape_text(), array.rank == 4 ? ", and `batch` takes several" : "");
      require(is_told_ || !looks_planar(array),
              "source has the shape {}; say what its axes are with source_layout='CHW' or 'HWC'",
              array.shape_text());
    }
    const std::string_view own = array.rank == 2 ? "HW" : axes.substr(is_many ? 0 : 1);
    return arrays.emplace_back(images_of("source", std::move(array), own));
  }

  const Chain& chain_;
  bool is_told_;
  bool channels_first_;
  bool is_grey_stack_;
};

/// The quick way for a list of four ints, since a batch has many boxes. False for anything else.
bool read_plain_box(nb::handle given, Rect& box) {
  if (!PyList_CheckExact(given.ptr()) || PyList_Size(given.ptr()) != 4) return false;
  for (Py_ssize_t i = 0; int* field : {&box.x, &box.y, &box.width, &box.height}) {
    const nb::handle item = PyList_GetItem(given.ptr(), i++);
    if (!PyLong_CheckExact(item.ptr()) || !nb::try_cast(item, *field)) return false;
  }
  return true;
}

void set_box(nb::handle given, PipelineInput& input) {
  if (read_plain_box(given, input.box)) return;
  const auto box = value_of<std::vector<double>>("a box", given);
  const auto is_whole = [](double x) { return x == std::floor(x) && std::abs(x) <= kMaxSide; };
  require(box.size() == 4 && std::ranges::all_of(box, is_whole),
          "a box must be four whole numbers: x, y, width and height");
  input.box = {static_cast<int>(box[0]), static_cast<int>(box[1]), static_cast<int>(box[2]),
               static_cast<int>(box[3])};
}

void set_matrix(nb::handle given, PipelineInput& input) {
  input.matrix = value_of<std::vector<double>>("a matrix", given).size() == Affine{}.size()
                     ? to_homography(value_of<Affine>("a matrix", given))
                     : value_of<Homography>("a matrix", given);
}

/// The arguments of `run`, in order.
enum Argument : std::uint8_t {
  kSources,
  kBoxes,
  kMatrices,
  kSourceLayout,
  kLayout,
  kOut,
  kIsBatch
};

Inputs inputs_of(const Chain& chain, nb::handle given) {
  Inputs inputs(chain, argument(given, kSourceLayout));
  const nb::handle sources = argument(given, kSources);
  const bool is_batch = argument(given, kIsBatch).is(Py_True);
  const bool is_list = is_batch && (PyList_Check(sources.ptr()) ||
                                    (PyTuple_Check(sources.ptr()) && chain.planes() == 1));
  if (is_list) {
    for (const nb::handle source : sources) inputs.add(source, false);
  } else {
    inputs.add(sources, is_batch);
  }
  require(!inputs.all.empty(), "there are no images, so the result's shape is not known");
  const bool is_shared = !is_list && !inputs.arrays.front().has('N');
  PipelineInput first = inputs.all.front();
  first.box = {0, 0, first.planes[0].empty() ? 0 : 1, first.planes[0].empty() ? 0 : 1};
  inputs.assign(is_batch ? "boxes" : "box", "crop_to_box", argument(given, kBoxes), is_shared,
                set_box);
  inputs.assign(is_batch ? "matrices" : "matrix", "warp_by_matrix", argument(given, kMatrices),
                is_shared && argument(given, kBoxes).is_none(), set_matrix);
  inputs.sample = inputs.all.empty() ? first : inputs.all.front();
  return inputs;
}

std::string_view result_axes_of(nb::handle given, const Shape& shape, const Stack& source) {
  static constexpr Choice kSingle[]{{"HWC", 0}, {"CHW", 1}};
  static constexpr Choice kBatch[]{{"NHWC", 0}, {"NCHW", 1}};
  const nb::handle layout = argument(given, kLayout);
  if (argument(given, kIsBatch).is(Py_True)) return kBatch[choose("layout", layout, kBatch)].name;
  if (layout.is_none())
    return shape.channels > 1 || (source.has('C') && source.channel.length == 1) ? "HWC" : "HW";
  return kSingle[choose("layout", layout, kSingle)].name;
}

nb::object make_array(const Array& like, std::string_view axes, std::size_t count,
                      const Shape& shape) {
  const double bytes = 1.0 * static_cast<double>(count) * shape.size.height * shape.size.width *
                       shape.channels * sample_bytes(shape.type);
  if (bytes >= 0x1p57) fail(ErrorCode::out_of_memory, "the result would be larger than any memory");
  const nb::tuple lengths = shape_of(axes, static_cast<std::int64_t>(count), shape);
  if (like.library.is(numpy_library())) return empty_numpy_array(lengths, shape.type);
  return like.library.attr("empty")(lengths, dtype_name(shape.type), like.gpu);
}

Tensor tensor_of(const Stack& results) {
  require(!results.array.is_bool && !results.repeats(), "out must not be bool, or a broadcast");
  require(results.is_interleaved() || results.is_planar(),
          "out has strides that pixact cannot use; make it contiguous");
  const View first = results.image(0);
  return {first.data,         static_cast<int>(results.item.length),
          first.shape(),      !results.is_interleaved(),
          first.memory,       first.gpu,
          first.stride,       results.channel.stride,
          results.item.stride};
}

/// The stream of the arrays' library; None if they are on the host, or it does not tell.
nb::object stream_of(const Chain& chain, const Inputs& inputs, const Array& result) {
  const Array& main = inputs.arrays.front().array;
  if (!main.on_gpu()) return nb::none();
  const auto agrees = [&](const Array& array) {
    return !array.on_gpu() || array.library.is(main.library);
  };
  if (!std::ranges::all_of(inputs.arrays, agrees, &Stack::array) ||
      !std::ranges::all_of(chain.images, agrees, &Stack::array) || !agrees(result)) {
    fail_type(
        "the GPU arrays are of different libraries, whose work is not in order; convert them with "
        "from_dlpack");
  }
  return main.library.attr("stream")(main.gpu);
}

nb::object run(const Chain& chain, const nb::tuple& given) {
  const Inputs inputs = inputs_of(chain, given);
  const Array& main = inputs.arrays.front().array;
  const Shape shape = chain.pipeline.result_shape(inputs.sample);
  const std::string_view axes = result_axes_of(given, shape, inputs.arrays.front());
  const nb::handle out = argument(given, kOut);
  nb::object array =
      out.is_none() ? make_array(main, axes, inputs.all.size(), shape) : nb::borrow(out);
  Array loan("out", array, Access::write);
  require(std::cmp_equal(loan.rank, axes.size()), "out has the shape {}; it must have the axes {}",
          loan.shape_text(), axes);
  const Stack results("out", std::move(loan), axes);
  const Tensor tensor = tensor_of(results);

  const nb::object handle = stream_of(chain, inputs, out.is_none() ? main : results.array);
  Stream stream;
  if (!handle.is_none()) stream.handle = static_cast<CUstream_st*>(PyLong_AsVoidPtr(handle.ptr()));
  const bool waits = handle.is_none() && results.array.on_gpu();
  without_gil([&] {
    chain.pipeline.run(inputs.all, tensor, stream);
    if (waits) synchronize(stream, tensor.gpu);
  });
  const nb::handle library = out.is_none() ? main.library : results.array.library;
  if (library.is(numpy_library())) return array;
  if (out.is_none()) return library.attr("adopt")(array, false);
  library.attr("note_change")(out);
  return array;
}

nb::str passes(const Chain& chain, const nb::tuple& given) {
  return nb::str(chain.pipeline.passes(inputs_of(chain, given).sample).c_str());
}

nb::tuple place_in_letterbox(const nb::tuple& given) {
  const auto [x, y, width, height] =
      letterbox_place(value_of<Size>("source_shape", argument(given, 0)),
                      value_of<Size>("shape", argument(given, 1)));
  return nb::make_tuple(x, y, width, height);
}

const Family kFamily([](nb::module_& module) {
  nb::class_<Chain>(module, "Chain")
      .def(nb::init())
      .def("then", then)
      .def("run", run)
      .def("passes", passes);
  module.def("letterbox_place", place_in_letterbox);
});

}  // namespace

void StageArguments::image(std::string_view name, ConstView& view, Form form) {
  Array array = array_of(name, next());
  const std::string_view axes = input_axes(name, array, form, "");
  view = images_.emplace_back(images_of(name, std::move(array), axes)).image(0);
}

void StageArguments::optional_image(std::string_view name, ConstView& view, Form form) {
  if (!argument(tuple_, index_).is_none()) return image(name, view, form);
  next();
}

}  // namespace pixact::python
