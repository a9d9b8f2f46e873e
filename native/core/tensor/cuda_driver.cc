#include "tensor/cuda_driver.h"

#include "runtime/error.h"
#include "runtime/shared_library.h"
#include "tensor/exit_guard.h"

namespace tsgn {
namespace {

CudaDriver openDriver() {
  const SharedLibrary library("libcuda.so.1");
  CudaDriver driver{};
  library.bindSymbol(driver.initialize, "cuInit");
  library.bindSymbol(driver.getErrorString, "cuGetErrorString");
  library.bindSymbol(driver.getDeviceCount, "cuDeviceGetCount");
  library.bindSymbol(driver.getDevice, "cuDeviceGet");
  library.bindSymbol(driver.getDeviceAttribute, "cuDeviceGetAttribute");
  library.bindSymbol(driver.getCurrentDevice, "cuCtxGetDevice");
  library.bindSymbol(driver.retainPrimaryContext, "cuDevicePrimaryCtxRetain");
  library.bindSymbol(driver.setCurrentContext, "cuCtxSetCurrent");
  library.bindSymbol(driver.createStream, "cuStreamCreate");
  library.bindSymbol(driver.synchronizeStream, "cuStreamSynchronize");
  library.bindSymbol(driver.destroyStream, "cuStreamDestroy_v2");
  library.bindSymbol(driver.createEvent, "cuEventCreate");
  library.bindSymbol(driver.recordEvent, "cuEventRecord");
  library.bindSymbol(driver.synchronizeEvent, "cuEventSynchronize");
  library.bindSymbol(driver.destroyEvent, "cuEventDestroy_v2");
  library.bindSymbol(driver.allocateDevice, "cuMemAlloc_v2");
  library.bindSymbol(driver.freeDevice, "cuMemFree_v2");
  library.bindSymbol(driver.allocatePinned, "cuMemAllocHost_v2");
  library.bindSymbol(driver.freePinned, "cuMemFreeHost");
  library.bindSymbol(driver.getMemoryInfo, "cuMemGetInfo_v2");
  library.bindSymbol(driver.createPool, "cuMemPoolCreate");
  library.bindSymbol(driver.setPoolAttribute, "cuMemPoolSetAttribute");
  library.bindSymbol(driver.allocateFromPool, "cuMemAllocFromPoolAsync");
  library.bindSymbol(driver.freeToPool, "cuMemFreeAsync");
  library.bindSymbol(driver.copy, "cuMemcpyAsync");
  library.bindSymbol(driver.fill, "cuMemsetD32Async");
  library.bindSymbol(driver.loadModule, "cuModuleLoadData");
  library.bindSymbol(driver.getFunction, "cuModuleGetFunction");
  library.bindSymbol(driver.launchKernel, "cuLaunchKernel");
  library.bindSymbol(driver.beginCapture, "cuStreamBeginCapture_v2");
  library.bindSymbol(driver.endCapture, "cuStreamEndCapture");
  library.bindSymbol(driver.getGraphNodes, "cuGraphGetNodes");
  library.bindSymbol(driver.getNodeType, "cuGraphNodeGetType");
  library.bindSymbol(driver.instantiateGraph, "cuGraphInstantiateWithFlags");
  library.bindSymbol(driver.destroyGraph, "cuGraphDestroy");
  library.bindSymbol(driver.launchGraph, "cuGraphLaunch");
  library.bindSymbol(driver.destroyExecutable, "cuGraphExecDestroy");
  const InitializationGuard guard;
  driver.check(driver.initialize(0), "UNAVAILABLE");
  return driver;
}

}  // namespace

const CudaDriver& CudaDriver::get() {
  static const CudaDriver kDriver = openDriver();
  return kDriver;
}

int CudaDriver::findDevice(int deviceIndex) const {
  const ExitGuard guard;
  int deviceCount = 0;
  check(getDeviceCount(&deviceCount), "UNAVAILABLE");
  if (deviceIndex < 0 || deviceIndex >= deviceCount) {
    throw Error("UNAVAILABLE", "The CUDA device index must be below " +
                                   std::to_string(deviceCount) + ", received " +
                                   std::to_string(deviceIndex) + ".");
  }
  int device = 0;
  check(getDevice(&device, deviceIndex), "UNAVAILABLE");
  return device;
}

CudaDriver::Object CudaDriver::getContext(int deviceIndex) const {
  const ExitGuard guard;
  Object context = nullptr;
  check(retainPrimaryContext(&context, findDevice(deviceIndex)), "UNAVAILABLE");
  return context;
}

void CudaDriver::check(Result result, const char* code) const {
  constexpr Result kOutOfMemory = 2;
  if (result == 0) return;
  const char* text = nullptr;
  getErrorString(result, &text);
  throw Error(
      result == kOutOfMemory ? "OUT_OF_MEMORY" : code,
      "CUDA error " + std::to_string(result) + ": " + (text == nullptr ? "unknown" : text) + ".");
}

}  // namespace tsgn
