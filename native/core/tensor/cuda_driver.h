#pragma once

// The subset of the CUDA driver API that the networks use, loaded from libcuda at run time.

#include <string>

#include "runtime/types.h"

namespace tsgn {

struct CudaDriver {
  // Handles and device addresses are pointers, and a result of 0 is success.
  using Object = void*;
  using Result = int;

  Result (*initialize)(unsigned flags);
  Result (*getErrorString)(Result result, const char** text);
  Result (*getDeviceCount)(int* count);
  Result (*getDevice)(int* device, int index);
  Result (*getDeviceAttribute)(int* value, int attribute, int device);
  Result (*getCurrentDevice)(int* device);
  Result (*retainPrimaryContext)(Object* context, int device);
  Result (*setCurrentContext)(Object context);

  Result (*createStream)(Object* stream, unsigned flags);
  Result (*synchronizeStream)(Object stream);
  Result (*destroyStream)(Object stream);
  Result (*createEvent)(Object* event, unsigned flags);
  Result (*recordEvent)(Object event, Object stream);
  Result (*synchronizeEvent)(Object event);
  Result (*destroyEvent)(Object event);

  Result (*allocateDevice)(Object* data, size_t bytes);
  Result (*freeDevice)(Object data);
  Result (*allocatePinned)(Object* data, size_t bytes);
  Result (*freePinned)(Object data);
  Result (*getMemoryInfo)(size_t* freeBytes, size_t* totalBytes);
  Result (*createPool)(Object* pool, const void* properties);
  Result (*setPoolAttribute)(Object pool, int attribute, const void* value);
  Result (*allocateFromPool)(Object* data, size_t bytes, Object pool, Object stream);
  Result (*freeToPool)(Object data, Object stream);
  Result (*copy)(Object target, const void* source, size_t bytes, Object stream);
  Result (*fill)(Object target, u32 value, size_t count, Object stream);

  Result (*loadModule)(Object* module, const void* image);
  Result (*getFunction)(Object* function, Object module, const char* name);
  Result (*launchKernel)(Object function, u32 gridX, u32 gridY, u32 gridZ, u32 blockX, u32 blockY,
                         u32 blockZ, u32 sharedBytes, Object stream, void** parameters,
                         const void* const* options);

  Result (*beginCapture)(Object stream, int mode);
  Result (*endCapture)(Object stream, Object* graph);
  Result (*getGraphNodes)(Object graph, Object* nodes, size_t* count);
  Result (*getNodeType)(Object node, int* type);
  Result (*instantiateGraph)(Object* executable, Object graph, u64 flags);
  Result (*destroyGraph)(Object graph);
  Result (*launchGraph)(Object executable, Object stream);
  Result (*destroyExecutable)(Object executable);

  // Loads and initialises the driver on the first successful call. Throws UNAVAILABLE.
  static const CudaDriver& get();

  // Returns the handle of a device. Throws UNAVAILABLE.
  [[nodiscard]] int findDevice(int deviceIndex) const;
  // Returns the primary context of a device, which ONNX Runtime also uses. Throws UNAVAILABLE.
  [[nodiscard]] Object getContext(int deviceIndex) const;

  // Throws unless `result` is success: OUT_OF_MEMORY for a failed allocation, and otherwise `code`.
  void check(Result result, const char* code = "INTERNAL") const;
};

}  // namespace tsgn
