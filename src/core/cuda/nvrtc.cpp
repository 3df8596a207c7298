#include "core/cuda/nvrtc.h"

#include <cuda_runtime_api.h>
#include <pixact/compiler.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <sstream>
#include <vector>

#include "core/disk_cache.h"
#include "core/fail.h"
#include "core/platform.h"

namespace pixact::gpu {
namespace {

namespace fs = std::filesystem;

constexpr int kMajor = CUDART_VERSION / 1000;
constexpr std::uintmax_t kCacheBytes = 128 << 20;

// NVRTC's ABI, so that building needs none of its files.
constexpr int kSuccess = 0;
constexpr int kOutOfMemory = 1;
using Unit = struct OpaqueUnit*;

struct Output {
  int (*size)(Unit unit, std::size_t* bytes);
  int (*get)(Unit unit, char* bytes);

  [[nodiscard]] std::string of(Unit unit) const {
    std::size_t bytes = 0;
    size(unit, &bytes);
    std::string result(bytes, '\0');
    if (get(unit, result.data()) != kSuccess) fail(ErrorCode::cuda, "NVRTC gave no output");
    return result;
  }
};

struct Api {
  int (*version)(int* major, int* minor);
  int (*count_architectures)(int* count);
  int (*list_architectures)(int* architectures);
  int (*create)(Unit* unit, const char* source, const char* name, int header_count,
                const char* const* header_texts, const char* const* header_names);
  int (*compile)(Unit unit, int option_count, const char* const* options);
  int (*destroy)(Unit* unit);
  Output log, cubin, ptx;
  std::string release;  ///< Such as "13.0".
  std::string path;
  bool has_own_cache;
};

std::vector<fs::path> search_order() {
  if (const char* chosen = std::getenv("PIXACT_NVRTC"); chosen != nullptr) return {chosen};
  const std::string major = std::to_string(kMajor);
  const std::string name = "libnvrtc.so." + major;
  std::vector<fs::path> paths;
  // NVIDIA's wheel, beside the Python package that holds this library.
  const fs::path package = fs::path(platform::own_library_path()).parent_path();
  for (const fs::path& site : {package.parent_path(), package.parent_path().parent_path()}) {
    paths.push_back(site / "nvidia" / (kMajor == 12 ? "cuda_nvrtc" : "cu" + major) / "lib" / name);
  }
  paths.emplace_back(name);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    const char* root = std::getenv(variable);
    if (root == nullptr || *root == '\0') continue;
    for (const char* folder : {"lib64", "lib"}) paths.push_back(fs::path(root) / folder / name);
  }
  paths.push_back("/usr/local/cuda/lib64" / fs::path(name));
  return paths;
}

std::optional<Api> load(const fs::path& path) {
  void* library = path.empty() ? nullptr : platform::open_library(path.c_str());
  if (library == nullptr) return std::nullopt;
  bool is_whole = true;
  const auto bind = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(platform::find_symbol(library, name));
    is_whole &= function != nullptr;
  };
  Api api{};
  bind(api.version, "nvrtcVersion");
  bind(api.count_architectures, "nvrtcGetNumSupportedArchs");
  bind(api.list_architectures, "nvrtcGetSupportedArchs");
  bind(api.create, "nvrtcCreateProgram");
  bind(api.compile, "nvrtcCompileProgram");
  bind(api.destroy, "nvrtcDestroyProgram");
  bind(api.log.size, "nvrtcGetProgramLogSize");
  bind(api.log.get, "nvrtcGetProgramLog");
  bind(api.cubin.size, "nvrtcGetCUBINSize");
  bind(api.cubin.get, "nvrtcGetCUBIN");
  bind(api.ptx.size, "nvrtcGetPTXSize");
  bind(api.ptx.get, "nvrtcGetPTX");
  int major = 0;
  int minor = 0;
  if (!is_whole || api.version(&major, &minor) != kSuccess) return std::nullopt;
  api.release = std::to_string(major) + "." + std::to_string(minor);
  api.path = path;
  api.has_own_cache = std::pair(major, minor) >= std::pair(12, 9);
  // NVRTC opens this by its bare name, which finds it once it has been loaded.
  platform::open_library((path.parent_path() / ("libnvrtc-builtins.so." + api.release)).c_str());
  return api;
}

const std::optional<Api>& find_api() {
  static const std::optional<Api> found = []() -> std::optional<Api> {
    for (const fs::path& path : search_order()) {
      if (std::optional<Api> api = load(path)) return api;
    }
    return std::nullopt;
  }();
  return found;
}

const Api& need_api() {
  if (const std::optional<Api>& api = find_api()) return *api;
  std::string tried;
  for (const fs::path& path : search_order()) tried += "\n  " + path.string();
  fail(ErrorCode::no_gpu_code,
       "this needs NVRTC to run on a GPU. Install pixact[nvrtc] with pip, cuda-nvrtc with conda, "
       "or the CUDA {} toolkit, or use the CPU. It is not at:{}",
       kMajor, tried);
}

/// Machine code if NVRTC knows the architecture, and otherwise PTX for the driver to finish.
std::string target_option(const Api& api, int architecture) {
  int count = 0;
  api.count_architectures(&count);
  std::vector<int> known(count);
  api.list_architectures(known.data());
  const auto later = std::ranges::upper_bound(known, architecture);
  if (later == known.begin()) {
    fail(ErrorCode::no_gpu_code, "NVRTC {} cannot compile for sm_{}", api.release, architecture);
  }
  return (later[-1] == architecture ? "-arch=sm_" : "-arch=compute_") + std::to_string(later[-1]);
}

std::string run_compiler(const Api& api, const std::string& source, std::span<const Header> headers,
                         const std::vector<std::string>& options) {
  std::vector<const char*> names(headers.size());
  std::vector<const char*> texts(headers.size());
  std::vector<const char*> flags(options.size());
  std::ranges::transform(headers, names.begin(), &Header::name);
  std::ranges::transform(headers, texts.begin(), &Header::text);
  std::ranges::transform(options, flags.begin(), &std::string::c_str);
  Unit unit = nullptr;
  if (api.create(&unit, source.c_str(), "kernel.cu", static_cast<int>(headers.size()), texts.data(),
                 names.data()) != kSuccess) {
    fail(ErrorCode::cuda, "NVRTC could not start");
  }
  const std::unique_ptr<Unit, decltype(api.destroy)> owner(&unit, api.destroy);
  const int result = api.compile(unit, static_cast<int>(flags.size()), flags.data());
  if (result == kOutOfMemory) fail(ErrorCode::out_of_memory, "NVRTC ran out of host memory");
  if (result != kSuccess) {
    fail(ErrorCode::cuda, "NVRTC could not compile a kernel: {}", api.log.of(unit).c_str());
  }
  return (options.front().starts_with("-arch=sm_") ? api.cubin : api.ptx).of(unit);
}

}  // namespace

std::string compile(const std::string& source, std::span<const Header> headers, int architecture) {
  const Api& api = need_api();
  std::vector<std::string> options{target_option(api, architecture), "-std=c++20", "--fmad=false",
                                   "-default-device",
                                   // Or it would raise the stack limit of the whole process.
                                   "--modify-stack-limit=false"};
  if (api.has_own_cache) options.emplace_back("--no-cache");  // One copy on disk is enough.
  const char* extra = std::getenv("PIXACT_NVRTC_FLAGS");
  std::istringstream words(extra != nullptr ? extra : "");
  for (std::string word; words >> word;) options.push_back(word);

  std::string key = api.release + '\0' + source;
  for (const std::string& option : options) key += '\0' + option;
  for (const Header& header : headers)
    key += '\0' + (header.name + ('\0' + std::string(header.text)));
  const DiskCache cache(DiskCache::users_folder("kernels"), kCacheBytes);
  if (std::optional<std::string> code = cache.find(key)) return *std::move(code);
  std::string code = run_compiler(api, source, headers, options);
  cache.store(key, code);
  return code;
}

}  // namespace pixact::gpu

std::string pixact::kernel_compiler() {
  const auto& api = gpu::find_api();
  return api ? "NVRTC " + api->release + " (" + api->path + ")" : "";
}
