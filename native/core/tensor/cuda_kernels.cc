// NVRTC compiles the kernels at run time, so the build needs no CUDA toolkit, and each GPU gets
// code for its own architecture. NVRTC keeps its results in the driver's disk cache.

#include "tensor/cuda_kernels.h"

#include <array>
#include <bit>
#include <map>
#include <mutex>

#include "runtime/error.h"
#include "runtime/shared_library.h"
#include "runtime/thread_pool.h"
#include "tensor/cuda_driver.h"
#include "tensor/exit_guard.h"

namespace tsgn {
namespace {

constexpr std::array kKernelFiles{"indices.cu", "rows.cu", "pooling.cu", "maxima.cu",
                                  "attention.cu"};
constexpr u32 kMaxLaneCount = 32;

// The subset of NVRTC's API that compiles a file. A result of 0 is success.
struct Nvrtc {
  int (*createProgram)(void** program, const char* source, const char* name, int headerCount,
                       const char* const* headers, const char* const* headerNames) = nullptr;
  int (*compileProgram)(void* program, int optionCount, const char* const* options) = nullptr;
  int (*getLogSize)(void* program, size_t* bytes) = nullptr;
  int (*getLog)(void* program, char* log) = nullptr;
  int (*getImageSize)(void* program, size_t* bytes) = nullptr;
  int (*getImage)(void* program, char* image) = nullptr;
  int (*destroyProgram)(void** program) = nullptr;

  Nvrtc() {
    const SharedLibrary library("libnvrtc.so.13");
    library.bindSymbol(createProgram, "nvrtcCreateProgram");
    library.bindSymbol(compileProgram, "nvrtcCompileProgram");
    library.bindSymbol(getLogSize, "nvrtcGetProgramLogSize");
    library.bindSymbol(getLog, "nvrtcGetProgramLog");
    library.bindSymbol(getImageSize, "nvrtcGetCUBINSize");
    library.bindSymbol(getImage, "nvrtcGetCUBIN");
    library.bindSymbol(destroyProgram, "nvrtcDestroyProgram");
  }

  // Returns the machine code of `file`, for a compute capability such as 90.
  [[nodiscard]] std::string compile(const std::filesystem::path& directory, const std::string& file,
                                    int capability) const {
    const std::string source = "#include \"lanes.cuh\"\n#include \"" + file + "\"\n";
    const std::string architecture = "--gpu-architecture=sm_" + std::to_string(capability);
    const std::string includePath = "--include-path=" + directory.string();
    const std::array options{architecture.c_str(), includePath.c_str(), "--std=c++20", "--minimal",
                             "--device-as-default-execution-space"};
    void* program = nullptr;
    const bool isCompiled =
        createProgram(&program, source.c_str(), nullptr, 0, nullptr, nullptr) == 0 &&
        compileProgram(program, options.size(), options.data()) == 0;
    size_t bytes = 0;
    (isCompiled ? getImageSize : getLogSize)(program, &bytes);
    std::string output(bytes, '\0');
    (isCompiled ? getImage : getLog)(program, output.data());
    destroyProgram(&program);
    if (isCompiled) return output;
    throw Error("UNAVAILABLE",
                "NVRTC cannot compile " + file + ": " + output.substr(0, output.find('\0')));
  }
};

using Modules = std::array<CudaDriver::Object, kKernelFiles.size()>;

// The modules of each device, by its handle. They stay loaded until the process exits.
class ModuleRegistry {
 public:
  static ModuleRegistry& getInstance() {
    static auto* const instance = new ModuleRegistry();
    return *instance;
  }

  const Modules* find(int device) {
    const std::lock_guard lock(mutex_);
    const auto entry = modules_.find(device);
    return entry == modules_.end() ? nullptr : &entry->second;
  }

  void add(int device, const Modules& modules) {
    const std::lock_guard lock(mutex_);
    modules_.emplace(device, modules);
  }

 private:
  std::mutex mutex_;
  std::map<int, Modules> modules_;
};

int getComputeCapability(const CudaDriver& driver, int device) {
  constexpr int kMajorAttribute = 75;
  constexpr int kMinorAttribute = 76;
  int majorVersion = 0;
  int minorVersion = 0;
  driver.check(driver.getDeviceAttribute(&majorVersion, kMajorAttribute, device), "UNAVAILABLE");
  driver.check(driver.getDeviceAttribute(&minorVersion, kMinorAttribute, device), "UNAVAILABLE");
  return (10 * majorVersion) + minorVersion;
}

CudaDriver::Object findFunction(const CudaDriver& driver, const std::string& name) {
  int device = 0;
  driver.check(driver.getCurrentDevice(&device));
  const Modules* modules = ModuleRegistry::getInstance().find(device);
  require(modules != nullptr, "The CUDA kernels are not loaded on the current device.");
  CudaDriver::Object function = nullptr;
  CudaDriver::Result result = 0;
  for (CudaDriver::Object module : *modules) {
    constexpr CudaDriver::Result kNotFound = 500;
    result = driver.getFunction(&function, module, name.c_str());
    if (result != kNotFound) break;
  }
  driver.check(result);
  return function;
}

}  // namespace

void loadCudaKernels(Task& task, int deviceIndex, const std::filesystem::path& sourceDirectory) {
  const CudaDriver& driver = CudaDriver::get();
  const int device = driver.findDevice(deviceIndex);
  if (ModuleRegistry::getInstance().find(device) != nullptr) return;
  Modules modules{};
  // Index 0 creates the context, which takes about as long as a compilation.
  parallelFor(task, 1 + modules.size(), [&](size_t index, unsigned) {
    const InitializationGuard guard;
    if (index == 0) return driver.check(driver.setCurrentContext(driver.getContext(deviceIndex)));
    const std::string image = Nvrtc().compile(sourceDirectory, kKernelFiles[index - 1],
                                              getComputeCapability(driver, device));
    driver.check(driver.setCurrentContext(driver.getContext(deviceIndex)));
    driver.check(driver.loadModule(&modules[index - 1], image.data()), "UNAVAILABLE");
  });
  ModuleRegistry::getInstance().add(device, modules);
}

void launchKernel(void* stream, const char* name, cuda::Grid grid,
                  span<const std::byte> arguments) {
  if (grid.itemCount == 0) return;
  const CudaDriver& driver = CudaDriver::get();
  const u32 laneCount = std::min(kMaxLaneCount, std::bit_ceil((grid.width + 3) / 4));
  const u32 itemsPerBlock = cuda::kThreadsPerBlock / laneCount;
  const auto blockCount = static_cast<u32>((grid.itemCount + itemsPerBlock - 1) / itemsPerBlock);
  // The keys are CU_LAUNCH_PARAM_BUFFER_POINTER and CU_LAUNCH_PARAM_BUFFER_SIZE.
  const size_t bytes = arguments.size();
  const std::array<const void*, 5> options{reinterpret_cast<void*>(1), arguments.data(),
                                           reinterpret_cast<void*>(2), &bytes, nullptr};
  driver.check(driver.launchKernel(findFunction(driver, std::string("run") + name), blockCount, 1,
                                   1, laneCount, itemsPerBlock, 1, 0, stream, nullptr,
                                   options.data()));
}

}  // namespace tsgn
