// Bindings that train and run networks on ONNX Runtime.

#include "device.h"
#include "handle.h"
#include "job.h"
#include "neural/cuda_network.h"
#include "neural/rank_links.h"
#include "programs.h"
#include "runtime/thread_pool.h"
#include "stages.h"
#include "tensor/cuda_kernels.h"

namespace tsgn::binding {
namespace {

Napi::Value checkDevice(const Napi::CallbackInfo& info) {
  return startJob(info, [device = readDevice(info[1])](Task& task) -> ResultConverter {
    device.loadRuntime();
    parallelFor(task, 2, [&](size_t step, unsigned) {
      if (step == 1) return Session::checkProvider(device.options);
      if (device.options.provider != Provider::Cuda) return;
      loadCudaKernels(task, device.options.deviceIndex, device.kernelDirectory);
    });
    return convertVoidResult;
  });
}

Napi::Value openNetwork(const Napi::CallbackInfo& info) {
  const Device device = readDevice(info[1]);
  const Napi::Value update = getField(info[2], "update");
  const NetworkPrograms programs{
      readProgram(getField(info[2], "main")),
      update.IsUndefined() ? std::nullopt : std::optional(readProgram(update)),
      readClampedU32(getField(info[2], "weightCount"))};
  const HostOptions host{device.options.provider, readClampedU32(getField(info[2], "minShardRows")),
                         getField(info[2], "padsBatches").ToBoolean()};
  return startJob(info, [=](Task&) -> ResultConverter {
    device.loadRuntime();
    std::shared_ptr<Network> network;
    if (device.options.provider == Provider::Cuda) {
      network = std::make_shared<CudaNetwork>(programs, device.options);
    } else {
      network = std::make_shared<HostNetwork>(programs, host);
    }
    return [network](Napi::Env env) { return wrap(env, network); };
  });
}

Napi::Value trainEpoch(const Napi::CallbackInfo& info) {
  const auto train = [network = unwrap<Network>(info[1]), dataset = unwrap<Dataset>(info[2]),
                      order = copyTypedArray<u32>(getField(info[3], "order")),
                      classWeights = copyTypedArray<float>(getField(info[3], "classWeights")),
                      batchSize = readClampedU32(getField(info[3], "batchSize")),
                      learningRates = copyTypedArray<float>(getField(info[3], "rates")),
                      state = copyTypedArray<float>(info[4])](Task& task) {
    return network->train(task, *dataset, {order, classWeights, batchSize, learningRates}, state);
  };
  return startJob(info, train, convertBufferResult<float>);
}

Napi::Value runInference(const Napi::CallbackInfo& info) {
  const auto infer = [network = unwrap<Network>(info[1]), dataset = unwrap<Dataset>(info[2]),
                      weights = copyTypedArray<float>(info[3])](Task& task) {
    return network->infer(task, *dataset, weights);
  };
  return startJob(info, infer, [](Napi::Env env, const auto& outputs) {
    return toList(env, outputs->size(),
                  [&](u32 index) { return moveToArray<float>(env, std::move((*outputs)[index])); });
  });
}

Napi::Value startRankLinks(const Napi::CallbackInfo& info) {
  const auto network = std::dynamic_pointer_cast<HostNetwork>(unwrap<Network>(info[1]));
  const auto dataset = std::dynamic_pointer_cast<SlicedDataset>(unwrap<Dataset>(info[2]));
  require(network && dataset, "rankLinks requires a HostNetwork and a SlicedDataset.");
  const auto rank = [network, dataset,
                     weights = copyTypedArray<float>(getField(info[3], "weights")),
                     classWeights = copyTypedArray<float>(getField(info[3], "classWeights")),
                     count = readClampedU32(getField(info[3], "count")),
                     ranking = readEnum<Ranking>(getField(info[3], "ranking"),
                                                 {"absolute", "positive"})](Task& task) {
    return rankLinks(task, *network, *dataset, {weights, classWeights, count, ranking});
  };
  return startJob(info, rank, [](Napi::Env env, const auto& links) {
    return toList(env, links->size(), [&](u32 graph) {
      return moveToArray<u32>(env, Buffer<AbsentLink>((*links)[graph]));
    });
  });
}

// Runs a program synchronously on the CPU, once for each object in `info[2]`. Each object has a
// typed array for every field.
Napi::Value runProgram(const Napi::CallbackInfo& info) {
  readDevice(info[0]).loadRuntime();
  const Program program = readProgram(info[1]);
  const Session session(program, {});
  for (const Napi::Value arrays : readList(info[2], [](Napi::Value value) { return value; })) {
    Fields fields;
    for (const auto* tensors : {&program.inputs, &program.outputs}) {
      for (const TensorSpec& tensor : *tensors) {
        const Napi::Value array = getField(arrays, tensor.field.c_str());
        fields[tensor.field] = tensor.isFloat ? ArrayView(viewTypedArray<float>(array))
                                              : ArrayView(viewTypedArray<int32_t>(array));
      }
    }
    session.run(fields);
  }
  return {};
}

}  // namespace

void defineNetworks(Napi::Object exports) {
  defineFunction(exports, "checkDevice", checkDevice);
  defineFunction(exports, "openNetwork", openNetwork);
  defineFunction(exports, "trainEpoch", trainEpoch);
  defineFunction(exports, "runInference", runInference);
  defineFunction(exports, "rankLinks", startRankLinks);
  defineFunction(exports, "runProgram", runProgram);
}

}  // namespace tsgn::binding
