# libpixact: the core and the operations.
find_package(hwy 1.3 REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/pixact/*.h)
file(GLOB generator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/derive/*.py)
set(derived include/pixact/c.h derived/c_operations.cpp derived/operations.h docs/reference.md
  include/pixact/stages.h derived/stages.cpp)
list(TRANSFORM derived PREPEND ${PROJECT_BINARY_DIR}/)
add_custom_command(OUTPUT ${derived}
  COMMAND Python::Interpreter -B -m derive ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools
  DEPENDS ${public_headers} ${generator} c/c.h.in
  COMMENT "Deriving the C API, the commands and the reference")
add_custom_target(pixact_headers DEPENDS ${derived})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ops/*.cpp c/*.cpp)
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(pixact SHARED ${core_sources} core/cuda/driver.cpp ${sources} ${derived})
add_dependencies(pixact pixact_headers)
add_library(pixact::pixact ALIAS pixact)
set_target_properties(pixact PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_features(pixact INTERFACE cxx_std_20)
target_include_directories(pixact
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(pixact PRIVATE hwy::hwy TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(pixact PRIVATE LINKER:--exclude-libs,ALL,-Bsymbolic-functions)

# Three targets on x86 (AVX-512, AVX2 and SSE2), and NEON on Arm, whose vectors have a fixed size.
target_compile_definitions(pixact PRIVATE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE2|HWY_NEON_WITHOUT_AES|HWY_SCALAR|HWY_EMU128))"
  PIXACT_HAS_CUDA=$<BOOL:${PIXACT_HAS_CUDA}>)

# Vector code here is explicit, and GCC's own vectoriser turns its scalar gathers into slow inserts.
target_compile_options(pixact PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-tree-slp-vectorize>)
# No float exception is ever read, and without this a loop with a `ceil` is not vectorised.
set_property(SOURCE ops/difference/cpu.cpp PROPERTY COMPILE_OPTIONS -fno-trapping-math)

target_sources(pixact PRIVATE jpeg/encoder.cpp jpeg/plan.cpp)
if(PIXACT_HAS_CUDA)
  target_sources(pixact PRIVATE core/cuda/mailbox.cpp jpeg/gpu.cu jpeg/to_host.cpp)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS core/*.cu ops/*.cu)
  target_sources(pixact PRIVATE core/cuda/device.cpp core/cuda/runtime.cpp ${kernels})
  target_link_libraries(pixact PRIVATE CUDA::cudart_static)
  target_sources(pixact PRIVATE core/cuda/kernel_room.cpp core/cuda/launch.cpp core/cuda/spares.cpp)
  target_link_options(pixact PRIVATE
    LINKER:--wrap=cudaGetFuncBySymbol,--wrap=cudaFuncGetAttributes,--wrap=cudaFuncSetAttribute)
  list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
else()
  target_sources(pixact PRIVATE core/cuda/absent.cpp)
endif()
set_property(SOURCE core/version.cpp PROPERTY COMPILE_DEFINITIONS
  PIXACT_VERSION="${PROJECT_VERSION}" PIXACT_GPU_ARCHITECTURES="${architectures}")

# The implicit-surface ray tracer, and the run-time compiler that it uses.
file(GLOB tracer_sources CONFIGURE_DEPENDS surface/*.cpp)
list(FILTER tracer_sources EXCLUDE REGEX "/gpu\\.cpp$")
target_sources(pixact PRIVATE ${tracer_sources})
if(PIXACT_HAS_CUDA)
  target_sources(pixact PRIVATE core/cuda/nvrtc.cpp core/cuda/runtime_kernel.cpp surface/gpu.cpp)
  pixact_embed(pixact surface surface/kernel.cuh)
endif()

# Pipelines. Their kernels are compiled at run time, from the operations' own headers.
file(GLOB pipeline_sources CONFIGURE_DEPENDS pipeline/*.cpp)
list(FILTER pipeline_sources EXCLUDE REGEX "/gpu\\.cpp$")
target_sources(pixact PRIVATE ${pipeline_sources})
if(PIXACT_HAS_CUDA)
  target_sources(pixact PRIVATE pipeline/gpu.cpp)
  set(public api arithmetic colour colour_view gpu jpeg resize transform view warp yuv)
  list(TRANSFORM public REPLACE ".+" "../include/pixact/\\0.h")
  pixact_embed(pixact pipeline ${public}
    core/border.h core/portable.h core/sample.h core/trig.h
    core/lanes/common.inc core/lanes/cuda.cuh core/lanes/words.cuh
    ops/arrange/plan.h ops/colour/groups.inc ops/colour/math.inc ops/colour/plan.h
    ops/pointwise/exp_log.inc ops/pointwise/gpu_math.inc ops/pointwise/math.inc ops/pointwise/plan.h
    ops/resize/axis.h ops/resize/math.inc
    ops/warp/filter.h ops/warp/math.inc ops/warp/patch.h ops/warp/plan.h
    pipeline/arguments.h pipeline/kernel.cuh pipeline/kernel_pixels.cuh pipeline/kernel_places.cuh
    pipeline/kernel_std.cuh)
endif()

# Vector code inlines thousands of temporaries. With their scopes watched it compiles eight times
# as slowly; its loads and stores are checked all the same. GCC misaligns AVX-512's spills in the
# frames that catch a use after return.
if(PIXACT_SANITIZE MATCHES address)
  file(GLOB_RECURSE vector_sources cpu*.cpp)
  set_property(SOURCE ${vector_sources} APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize-address-use-after-scope --param=asan-instrumentation-with-call-threshold=0
    --param=asan-use-after-return=0)
endif()

if(PIXACT_SANITIZE MATCHES thread)
  set_property(SOURCE core/threads.cpp APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize=thread -DPIXACT_TELLS_TSAN)
endif()
