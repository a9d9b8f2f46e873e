#include "tensor/custom_operators.h"

#include "tensor/cuda_operators.h"
#include "tensor/kernels/kernel.h"

namespace tsgn {
namespace {

using Object = OrtApi::Object;
using Status = OrtApi::Status;

constexpr size_t kMaxInputCount = 8;

class OrtKernelCall final : public KernelCall {
 public:
  OrtKernelCall(Object context, u32 flags) : KernelCall(flags), context_(context) {
    size_t count = 0;
    api_.check(api_.getInputCount(context, &count));
    require(count <= kMaxInputCount, "A custom operator takes at most 8 inputs.");
    for (size_t index = 0; index < count; ++index) {
      Object tensor = nullptr;
      const std::int64_t* shape = nullptr;
      size_t rank = 0;
      int type = 0;
      api_.check(api_.getInput(context, index, &tensor));
      api_.check(api_.getTensorShape(tensor, &type, &shape, &rank));
      operands_[index] = {getData(tensor), {shape, rank}};
    }
    inputs = span(operands_).first(count);
    api_.check(api_.getComputeStream(context, &stream));
  }

  float* allocateOutput(size_t index, Shape shape) override {
    Object tensor = nullptr;
    api_.check(api_.getOutput(context_, index, shape.data(), shape.size(), &tensor));
    return static_cast<float*>(getData(tensor));
  }

 private:
  void* getData(Object tensor) const {
    void* data = nullptr;
    api_.check(api_.getTensorData(tensor, &data));
    return data;
  }

  const OrtApi& api_ = OrtApi::get();
  Object context_;
  std::array<Operand, kMaxInputCount> operands_{};
};

struct KernelInstance {
  const Kernel* kernel;
  std::int64_t flags;
};

// The layout of `OrtCustomOp` at API version 18, followed by the kernel and its provider.
struct OperatorDefinition {
  using Self = const OperatorDefinition*;
  static constexpr int kAnyType = 0, kFloat32 = 1, kVariadic = 2;

  u32 version = 18;
  void* createKernelV1 = nullptr;
  const char* (*getName)(Self) = [](Self self) { return self->kernel.name; };
  const char* (*getProvider)(Self) = [](Self self) { return self->provider; };
  int (*getInputType)(Self, size_t) = [](Self, size_t) { return kAnyType; };
  size_t (*getInputTypeCount)(Self) = [](Self) { return size_t{1}; };
  int (*getOutputType)(Self, size_t) = [](Self, size_t) { return kFloat32; };
  size_t (*getOutputTypeCount)(Self) = [](Self) { return size_t{1}; };
  void* computeV1 = nullptr;
  void (*destroyKernel)(KernelInstance*) = [](KernelInstance* instance) { delete instance; };
  int (*getInputKind)(Self, size_t) = [](Self, size_t) { return kVariadic; };
  int (*getOutputKind)(Self, size_t) = [](Self, size_t) { return kVariadic; };
  int (*getInputMemoryType)(Self, size_t) = [](Self, size_t) { return 0; };
  int (*getMinInputCount)(Self) = [](Self) { return 1; };
  int (*hasOneInputType)(Self) = [](Self) { return 0; };
  int (*getMinOutputCount)(Self) = [](Self) { return 1; };
  int (*hasOneOutputType)(Self) = [](Self) { return 1; };
  Status (*createKernel)(Self, Object, Object, KernelInstance**) =
      [](Self self, Object, Object info, KernelInstance** instance) {
        *instance = new KernelInstance{&self->kernel, 0};
        return OrtApi::get().getIntegerAttribute(info, "flags", &(*instance)->flags);
      };
  Status (*compute)(KernelInstance*, Object) = [](KernelInstance* instance,
                                                  Object context) -> Status {
    try {
      OrtKernelCall call(context, static_cast<u32>(instance->flags));
      instance->kernel->compute(call);
      return nullptr;
    } catch (const std::exception& error) {
      return OrtApi::get().createStatus(1, error.what());
    }
  };
  void* inferShapes = nullptr;
  int (*getStartVersion)(Self) = [](Self) { return 1; };
  int (*getEndVersion)(Self) = [](Self) { return std::numeric_limits<int>::max(); };
  size_t (*getInPlacePairs)(int** inputs, int** outputs) = nullptr;
  void (*releaseInPlacePairs)(int*, int*) = [](int*, int*) {};
  void* getAliases = nullptr;
  void* releaseAliases = nullptr;

  Kernel kernel;
  const char* provider;
};

size_t getFirstInPlacePair(int** inputs, int** outputs) {
  static int firstIndex = 0;
  *inputs = *outputs = &firstIndex;
  return 1;
}

Object createDomain(span<const Kernel> kernels, const char* provider) {
  const OrtApi& api = OrtApi::get();
  Object domain = nullptr;
  api.check(api.createOperatorDomain("tsgn", &domain));
  for (const Kernel& kernel : kernels) {
    // Never freed: the domain refers to the definition until the process exits.
    auto* const definition = new OperatorDefinition{.kernel = kernel, .provider = provider};
    if (kernel.canRunInPlace) definition->getInPlacePairs = getFirstInPlacePair;
    api.check(api.addOperator(domain, definition));
  }
  return domain;
}

}  // namespace

OrtApi::Object getCpuOperatorDomain() {
  static OrtApi::Object domain = createDomain(listKernels(), "CPUExecutionProvider");
  return domain;
}

OrtApi::Object getCudaOperatorDomain() {
  static OrtApi::Object domain = createDomain(listCudaOperators(), "CUDAExecutionProvider");
  return domain;
}

}  // namespace tsgn
