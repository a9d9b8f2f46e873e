// Skip-gram (word2vec) with deterministic parallel SGD. Inputs and tokens are each partitioned into
// up to 16 blocks, and the pairs of a round are bucketed into the resulting grid. The cells of one
// diagonal have no vector in common, so threads train them without locks or races.
//
// Requires inputs + tokens < 2^31. Time: O(epochs * pairs * targets per pair * dimensions).
// Memory: O((inputs + tokens) * dimensions), plus the pairs of at most 128 chunks.

#include "embed/skip_gram.h"

#include <bit>
#include <cmath>

#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr double kPairsPerChunk = 8192;
constexpr u64 kMaxChunksPerRound = 128;
// The minimum number of rounds, given enough chunks. Each round rotates the order of the grid's
// diagonals, and each diagonal lowers the learning rate.
constexpr u64 kMinRoundCount = 64;
constexpr u32 kNoiseFlag = 1U << 31;

u32 chooseBlockCount(const Corpus& corpus, const SkipGramOptions& options) {
  constexpr size_t kMaxBlockCount = 16;
  // Small blocks do not affect negative sampling, but shorten the codes of hierarchical softmax.
  const size_t minBlockRowCount = options.negativeCount > 0 ? 8 : 64;
  const size_t rowCount = std::min(corpus.inputCount, corpus.tokenCounts.size());
  return static_cast<u32>(
      std::clamp<size_t>(std::bit_floor(rowCount / minBlockRowCount), 1, kMaxBlockCount));
}

// Returns the first sentence of each chunk of about kPairsPerChunk pairs, then the sentence count.
std::vector<u32> findChunkStarts(const Corpus& corpus) {
  std::vector<u32> starts{0};
  double pairCount = 0;
  for (u32 sentence = 0; sentence < corpus.sentenceCount; ++sentence) {
    pairCount += corpus.estimatePairCount(sentence) + 1;
    if (pairCount < kPairsPerChunk && sentence + 1 < corpus.sentenceCount) continue;
    starts.push_back(sentence + 1);
    pairCount = 0;
  }
  return starts;
}

SkipGramModel initializeSkipGram(Task& task, const Corpus& corpus, const SkipGramOptions& options) {
  checkVectorMemory(corpus.inputCount + corpus.tokenCounts.size(), options);
  SkipGramModel model{{corpus.inputCount, options.dimensions},
                      {corpus.tokenCounts.size(), options.dimensions}};
  parallelForBlocks(task, corpus.inputCount, 4096, [&](size_t begin, size_t end) {
    Random random(~options.seed, begin);
    for (size_t row = begin; row < end; ++row) {
      for (float& value : model.inputs.row(row))
        value = static_cast<float>(((2 * random.nextDouble()) - 1) / options.dimensions);
    }
  });
  return model;
}

class GridTrainer {
 public:
  GridTrainer(Task& task, const Corpus& corpus, const SkipGramOptions& options,
              const SkipGramModel& model)
      : task_(task),
        corpus_(corpus),
        options_(options),
        model_(model),
        blockCount_(chooseBlockCount(corpus, options)),
        objective_(corpus.tokenCounts, options.negativeCount, blockCount_),
        chunkStarts_(findChunkStarts(corpus)) {}

  void run() {
    const u64 chunkCount = u64{options_.epochCount} * (chunkStarts_.size() - 1);
    const u64 roundSize = std::clamp<u64>(chunkCount / kMinRoundCount, 1, kMaxChunksPerRound);
    std::vector<Chunk> chunks(roundSize);
    std::vector<std::vector<TrainingPair>> scratch(task_.threadCount());
    task_.addTotalWork(chunkCount);
    for (u64 firstChunk = 0; firstChunk < chunkCount; firstChunk += roundSize) {
      const span<Chunk> round = span(chunks).first(std::min(roundSize, chunkCount - firstChunk));
      parallelFor(task_, round.size(), [&](size_t i, unsigned slot) {
        fillChunk(round[i], firstChunk + i, scratch[slot]);
      });
      for (u32 diagonal = 0; diagonal < blockCount_; ++diagonal) {
        const double completedCount = static_cast<double>(firstChunk) +
                                      (static_cast<double>(round.size() * diagonal) / blockCount_);
        const float learningRate =
            options_.computeLearningRate(completedCount / static_cast<double>(chunkCount));
        parallelFor(task_, blockCount_, [&](size_t inputBlock, unsigned) {
          const auto tokenBlock =
              static_cast<u32>((inputBlock + diagonal + (firstChunk / roundSize)) % blockCount_);
          trainCell(round, firstChunk, static_cast<u32>(inputBlock), tokenBlock, learningRate);
        });
      }
      task_.addCompletedWork(round.size());
    }
  }

 private:
  struct Chunk {
    Arena arena;
    Groups<TrainingPair> cells;
  };

  void fillChunk(Chunk& chunk, u64 chunkNumber, std::vector<TrainingPair>& pairs) const {
    const size_t index = chunkNumber % (chunkStarts_.size() - 1);
    Random random(options_.seed, chunkNumber);
    pairs.clear();
    corpus_.appendPairs({chunkStarts_[index], chunkStarts_[index + 1]}, random, pairs);
    chunk.arena.reset();
    const span<u8> noiseBlocks =
        chunk.arena.allocate<u8>(objective_.usesNegativeSampling() ? pairs.size() : 0);
    for (u8& block : noiseBlocks) block = static_cast<u8>(objective_.drawNoiseBlock(random));
    chunk.cells = groupByKey<TrainingPair>(
        chunk.arena, size_t{blockCount_} * blockCount_, [&](const auto& emit) {
          for (size_t i = 0; i < pairs.size(); ++i) {
            const auto [input, token] = pairs[i];
            const u32 row = (input & (blockCount_ - 1)) * blockCount_;
            emit(row + objective_.getBlock(token), pairs[i]);
            if (!noiseBlocks.empty())
              emit(row + noiseBlocks[i], TrainingPair{input, token | kNoiseFlag});
          }
        });
  }

  void trainCell(span<const Chunk> round, u64 firstChunk, u32 inputBlock, u32 tokenBlock,
                 float learningRate) const {
    const u32 cell = (inputBlock * blockCount_) + tokenBlock;
    Random random(mixBits(options_.seed) + cell, firstChunk);
    SgdUpdateQueue queue(model_.inputs, model_.outputs, SgdUpdateQueue::OutputMode::Trainable,
                         learningRate);
    for (const Chunk& chunk : round) {
      task_.checkCancelled();
      for (const auto [input, token] : chunk.cells.getValues(cell)) {
        if (token < kNoiseFlag) {
          objective_.enqueueToken(input, token, queue);
        } else {
          objective_.enqueueNoise(input, token - kNoiseFlag, tokenBlock, random, queue);
        }
      }
    }
    queue.flush();
  }

  Task& task_;
  const Corpus& corpus_;
  const SkipGramOptions& options_;
  const SkipGramModel& model_;
  u32 blockCount_;  // per grid axis; a power of two
  SkipGramObjective objective_;
  std::vector<u32> chunkStarts_;
};

}  // namespace

void checkVectorMemory(size_t rowCount, const SkipGramOptions& options) {
  const auto bytes = static_cast<double>(rowCount * VectorTable::computeStride(options.dimensions) *
                                         sizeof(float));
  if (rowCount >= kNoiseFlag) {
    throw Error("LIMIT_EXCEEDED",
                "The vector count must be below 2^31, received " + std::to_string(rowCount) + ".");
  }
  if (bytes > options.maxBytes) {
    throw Error("LIMIT_EXCEEDED",
                "The vectors require " + std::to_string(std::llround(bytes / 1e6)) +
                    " MB, and the memory limit is " +
                    std::to_string(std::llround(options.maxBytes / 1e6)) + " MB.",
                "dimensions");
  }
}

void trainSkipGram(Task& task, const Corpus& corpus, const SkipGramOptions& options,
                   const SkipGramModel& model) {
  if (corpus.tokenCounts.empty()) return;
  GridTrainer(task, corpus, options, model).run();
  for (size_t row = 0; row < model.inputs.rowCount(); ++row) {
    if (std::ranges::all_of(model.inputs.row(row),
                            [](float value) { return std::abs(value) < 1e6F; }))
      continue;
    throw Error("INVALID_ARGUMENT", "Training diverged: a vector element exceeds 1e6 in magnitude.",
                "learningRate");
  }
}

SkipGramModel trainSkipGram(Task& task, const Corpus& corpus, const SkipGramOptions& options) {
  SkipGramModel model = initializeSkipGram(task, corpus, options);
  trainSkipGram(task, corpus, options, model);
  return model;
}

}  // namespace tsgn
