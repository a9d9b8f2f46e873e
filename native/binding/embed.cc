// Bindings of Weisfeiler-Lehman labels, graph2vec, DeepKernel and random-walk embeddings.

#include "embed/deep_kernel.h"
#include "embed/graph2vec.h"
#include "embed/walk_vectors.h"
#include "handle.h"
#include "job.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

std::vector<Term> readTerms(Napi::Value value) {
  const span<const u32> words = viewTypedArray<u32>(value);
  require(words.size() % 3 == 0, "The length of a term array must be a multiple of 3.");
  std::vector<Term> terms(words.size() / 3);
  for (size_t i = 0; i < terms.size(); ++i)
    terms[i] = {words[3 * i], words[(3 * i) + 1], words[(3 * i) + 2]};
  return terms;
}

// Returns the concatenation of `lists`, and the offset of each list and of the end, in `Element`s.
template <class Element, class T>
std::pair<Buffer<T>, Buffer<double>> concatenateLists(const std::vector<std::vector<T>>& lists) {
  Buffer<double> offsets(lists.size() + 1);
  size_t elementCount = 0;
  for (size_t i = 0; i <= lists.size(); ++i) {
    offsets[i] = static_cast<double>(elementCount * sizeof(T)) / sizeof(Element);
    if (i < lists.size()) elementCount += lists[i].size();
  }
  Buffer<T> values(elementCount);
  T* next = values.data();
  for (const auto& list : lists) next = std::ranges::copy(list, next).out;
  return {std::move(values), std::move(offsets)};
}

template <class Element, auto kComputeLabels>
Napi::Value startLabeling(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const Mapping mapping = readMapping(info[2]);
  const u32 iterationCount = readClampedU32(info[3]);
  return startJob(
      info,
      [=](Task& task) {
        return concatenateLists<Element>(kComputeLabels(task, *set, mapping, iterationCount));
      },
      [](Napi::Env env, const auto& lists) {
        return toObject(env, {{"values", moveToArray<Element>(env, std::move(lists->first))},
                              {"offsets", moveToArray<double>(env, std::move(lists->second))}});
      });
}

SkipGramOptions readSkipGramOptions(Napi::Value value) {
  const auto getOption = [&](const char* name) { return getField(value, name); };
  return {readClampedU32(getOption("dimensions")), readClampedU32(getOption("epochs")),
          readClampedU32(getOption("negatives")),  readDouble(getOption("learningRate")),
          readDouble(getOption("subsample")),      readU64(getOption("seed")),
          readDouble(getOption("maxBytes"))};
}

WalkOptions readWalkOptions(Napi::Value value) {
  const auto readNumberField = [&](const char* name) { return readDouble(getField(value, name)); };
  return {{readEnum<WalkKind>(getField(value, "kind"), {"undirected", "trans2vec", "tedge"}),
           readNumberField("amountPower"), readNumberField("timePower"), readNumberField("p"),
           readNumberField("q")},
          readClampedU32(getField(value, "walks")),
          readClampedU32(getField(value, "walkLength")),
          readU64(getField(value, "seed"))};
}

bool isGraph2Vec(Napi::Value settings) {
  return readString(getField(settings, "method")) == "graph2vec";
}

Napi::Value fitTokenVectors(const Napi::CallbackInfo& info) {
  struct FitResult {
    Buffer<Term> vocabulary;
    Buffer<float> tokenVectors;
    Buffer<float> graphVectors;
  };
  const auto documents = std::make_shared<std::vector<Document>>(readList(info[1], readTerms));
  const SkipGramOptions options = readSkipGramOptions(info[2]);
  const Vocabulary::Thresholds thresholds{readClampedU32(getField(info[2], "minGraphs")),
                                          readClampedU32(getField(info[2], "minCount"))};
  const bool usesGraph2Vec = isGraph2Vec(info[2]);
  const u32 window = usesGraph2Vec ? 0 : readClampedU32(getField(info[2], "window"));
  const bool includesGraphVectors = info[3].ToBoolean();
  const auto fit = [=](Task& task) {
    const auto createResult = [&](const TokenVectors& model, const auto& embedGraphs) {
      return FitResult{Buffer<Term>(model.vocabulary.terms()), model.vectors.toBuffer(),
                       includesGraphVectors ? embedGraphs().toBuffer() : Buffer<float>()};
    };
    if (usesGraph2Vec) {
      auto trained = fitGraph2Vec(task, *documents, thresholds, options);
      return createResult(trained.first, [&] {
        return expandCoordinates(task, std::move(trained.second), options.dimensions);
      });
    }
    const TokenVectors model = fitDeepKernel(task, *documents, thresholds, window, options);
    return createResult(model, [&] { return sumTokenVectors(task, model, *documents); });
  };
  return startJob(info, fit, [](Napi::Env env, const auto& result) {
    return toObject(env,
                    {{"vocabulary", moveToArray<u32>(env, std::move(result->vocabulary))},
                     {"tokenVectors", moveToArray<float>(env, std::move(result->tokenVectors))},
                     {"graphVectors", moveToArray<float>(env, std::move(result->graphVectors))}});
  });
}

Napi::Value loadTokenVectors(const Napi::CallbackInfo& info) {
  const auto model = std::make_shared<const TokenVectors>(TokenVectors{
      Vocabulary(readTerms(info[0])),
      VectorTable::fromValues(viewTypedArray<float>(info[1]), readClampedU32(info[2]))});
  require(model->vectors.rowCount() == model->vocabulary.terms().size(),
          "tokenVectors must have one row per term of the vocabulary.");
  return wrap(info.Env(), model, model->vectors.bytes());
}

Napi::Value embedDocuments(const Napi::CallbackInfo& info) {
  const auto model = unwrap<const TokenVectors>(info[1]);
  const auto documents = std::make_shared<std::vector<Document>>(readList(info[2], readTerms));
  const SkipGramOptions options = readSkipGramOptions(info[3]);
  const bool usesGraph2Vec = isGraph2Vec(info[3]);
  const auto embed = [=](Task& task) {
    return (usesGraph2Vec ? inferGraph2Vec(task, *model, *documents, options)
                          : sumTokenVectors(task, *model, *documents))
        .toBuffer();
  };
  return startJob(info, embed, convertBufferResult<float>);
}

std::shared_ptr<const GraphSet> unwrapSingleGraph(Napi::Value value) {
  auto set = unwrap<const GraphSet>(value);
  require(set->graphs.size() == 1, "Random walks require a set of exactly one graph.");
  return set;
}

Napi::Value startListWalks(const Napi::CallbackInfo& info) {
  const auto set = unwrapSingleGraph(info[1]);
  const WalkOptions walkOptions = readWalkOptions(info[2]);
  return startJob(
      info, [=](Task& task) { return listWalks(task, set->graphs[0], walkOptions); },
      convertBufferResult<int32_t, u32>);
}

Napi::Value startEmbedAddresses(const Napi::CallbackInfo& info) {
  const auto set = unwrapSingleGraph(info[1]);
  const WalkOptions walkOptions = readWalkOptions(info[2]);
  const u32 window = readClampedU32(getField(info[2], "window"));
  const SkipGramOptions options = readSkipGramOptions(info[2]);
  const bool includesAllAddresses = info[3].IsUndefined();
  const auto addresses =
      includesAllAddresses ? std::vector<std::string>() : readList(info[3], readString);
  const auto embed = [=](Task& task) {
    const Graph& graph = set->graphs[0];
    const VectorTable vectors = embedAddresses(task, graph, walkOptions, window, options);
    return includesAllAddresses ? vectors.toBuffer()
                                : selectAddressRows(vectors, graph, addresses).toBuffer();
  };
  return startJob(info, embed, convertBufferResult<float>);
}

}  // namespace

void defineEmbed(Napi::Object exports) {
  defineFunction(exports, "labelGraphs", startLabeling<u64, labelGraphs>);
  defineFunction(exports, "createWlDocuments", startLabeling<u32, createWlDocuments>);
  defineFunction(exports, "fitTokenVectors", fitTokenVectors);
  defineFunction(exports, "loadTokenVectors", loadTokenVectors);
  defineFunction(exports, "embedDocuments", embedDocuments);
  defineFunction(exports, "generateRandomWalks", startListWalks);
  defineFunction(exports, "embedAddresses", startEmbedAddresses);
}

}  // namespace tsgn::binding
