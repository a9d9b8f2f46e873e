#include "tensor/session.h"

#include <algorithm>
#include <array>

#include "runtime/error.h"
#include "tensor/custom_operators.h"
#include "tensor/exit_guard.h"

namespace tsgn {
namespace {

void appendCudaProvider(const OrtApi& api, OrtApi::Object target, const SessionOptions& options) {
  OrtApi::Object created = nullptr;
  api.check(api.createCudaOptions(&created), "UNAVAILABLE");
  const OrtApi::Owned cuda(created, api.releaseCudaOptions);
  const std::string index = std::to_string(options.deviceIndex);
  const std::string limit = std::to_string(options.memoryLimitBytes.value_or(0));
  // TF32 would round the operands of every matrix product to 10 bits.
  const std::array keys{"device_id", "use_tf32", "gpu_mem_limit"};
  const std::array values{index.c_str(), "0", limit.c_str()};
  const size_t optionCount = options.memoryLimitBytes ? 3 : 2;
  api.check(api.updateCudaOptions(created, keys.data(), values.data(), optionCount), "UNAVAILABLE");
  if (options.stream != nullptr) {
    api.check(api.setCudaPointerOption(created, "user_compute_stream", options.stream));
  }
  api.check(api.appendCudaProvider(target, created), "UNAVAILABLE");
}

OrtApi::Owned createSessionOptions(const OrtApi& api, const SessionOptions& options) {
  OrtApi::Owned owned = api.create(api.createSessionOptions, api.releaseSessionOptions);
  OrtApi::Object target = owned.get();
  api.check(api.setLogSeverity(target, OrtApi::kFatalSeverity));
  // Parallelism comes from running several shards concurrently.
  api.check(api.setIntraOpThreadCount(target, 1));
  // Programs arrive lowered for their device, and a rewrite could add a kernel that CUDA graphs
  // cannot replay.
  api.check(api.setOptimizationLevel(target, 0));
  // A memory pattern is kept for every input shape, and shapes rarely repeat.
  api.check(api.disableMemoryPattern(target));
  if (options.provider == Provider::Cpu) {
    api.check(api.addOperatorDomain(target, getCpuOperatorDomain()));
    api.check(api.addSessionConfig(target, "session.use_env_allocators", "1"));
  } else if (options.provider == Provider::Cuda) {
    api.check(api.addSessionConfig(target, "session.record_ep_graph_assignment_info", "1"));
    api.check(api.addOperatorDomain(target, getCudaOperatorDomain()));
    appendCudaProvider(api, target, options);
  } else {
    api.check(api.appendProvider(target, "WebGPU", nullptr, nullptr, 0), "UNAVAILABLE");
  }
  return owned;
}

}  // namespace

Session::Session(const Program& program, const SessionOptions& options)
    : tensors_(program.inputs), inputCount_(program.inputs.size()) {
  tensors_.insert(tensors_.end(), program.outputs.begin(), program.outputs.end());
  for (const TensorSpec& tensor : tensors_) names_.push_back(tensor.name.c_str());
  const InitializationGuard guard;
  session_ =
      api_.create(api_.createSession, api_.releaseSession, api_.environment, program.model.data(),
                  program.model.size(), createSessionOptions(api_, options).get());
  if (options.provider != Provider::Cuda) return;
  requireCudaPlacement();
  deviceMemory_ =
      api_.create(api_.createMemoryInfo, api_.releaseMemoryInfo, "Cuda", 0, options.deviceIndex, 0);
  runOptions_ = api_.create(api_.createRunOptions, api_.releaseRunOptions);
  api_.check(api_.addRunConfig(runOptions_.get(), "disable_synchronize_execution_providers", "1"));
}

Session::~Session() {
  const ExitGuard guard;
  session_.reset();
}

void Session::checkProvider(const SessionOptions& options) {
  const InitializationGuard guard;
  createSessionOptions(OrtApi::get(), options);
}

// Throws UNAVAILABLE for a node that is not assigned to CUDA. Shape arithmetic is exempt, and the
// compiler gives those nodes the prefix "shape_".
void Session::requireCudaPlacement() const {
  const OrtApi::Object* subgraphs = nullptr;
  size_t subgraphCount = 0;
  api_.check(api_.getAssignedSubgraphs(session_.get(), &subgraphs, &subgraphCount));
  for (OrtApi::Object subgraph : span(subgraphs, subgraphCount)) {
    const char* name = nullptr;
    api_.check(api_.getSubgraphProvider(subgraph, &name));
    if (std::string_view(name) == "CUDAExecutionProvider") continue;
    const OrtApi::Object* nodes = nullptr;
    size_t nodeCount = 0;
    api_.check(api_.getSubgraphNodes(subgraph, &nodes, &nodeCount));
    for (OrtApi::Object node : span(nodes, nodeCount)) {
      api_.check(api_.getNodeName(node, &name));
      if (std::string_view(name).starts_with("shape_")) continue;
      throw Error("UNAVAILABLE", "ONNX Runtime has no CUDA kernel for the node " +
                                     std::string(name) + ", and would run it on the CPU.");
    }
  }
}

void Session::run(const Fields& fields) const {
  constexpr int kFloat32 = 1;
  constexpr int kInt32 = 6;
  const ExitGuard guard;
  std::vector<OrtApi::Owned> owners;
  std::vector<OrtApi::Object> values;
  owners.reserve(tensors_.size());
  values.reserve(tensors_.size());
  std::vector<std::int64_t> shape;
  for (const TensorSpec& tensor : tensors_) {
    const auto field = fields.find(tensor.field);
    size_t length = tensor.countFixedElements();
    const bool isDynamic = std::ranges::count(tensor.shape, -1) > 0;
    if (field == fields.end() || length == 0 ||
        (isDynamic ? tensor.offset > 0 : tensor.offset + length > field->second.length)) {
      throw Error("INTERNAL", "Field " + tensor.field +
                                  " is missing, or does not match the offset and shape of tensor " +
                                  tensor.name + ".");
    }
    shape = tensor.shape;
    if (isDynamic) {
      const size_t size = field->second.length / length;
      std::ranges::replace(shape, -1, static_cast<std::int64_t>(size));
      length *= size;
    }
    const ArrayView array = field->second.slice(tensor.offset, length);
    owners.push_back(api_.create(api_.createTensor, api_.releaseTensor,
                                 deviceMemory_ ? deviceMemory_.get() : api_.hostMemory, array.data,
                                 array.bytes(), shape.data(), shape.size(),
                                 tensor.isFloat ? kFloat32 : kInt32));
    values.push_back(owners.back().get());
  }
  api_.check(api_.run(session_.get(), runOptions_.get(), names_.data(), values.data(), inputCount_,
                      names_.data() + inputCount_, names_.size() - inputCount_,
                      values.data() + inputCount_));
}

}  // namespace tsgn
