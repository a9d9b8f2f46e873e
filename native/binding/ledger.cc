#include "handle.h"
#include "job.h"
#include "read/duplicates.h"
#include "read/summary.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

Napi::Value createLedger(const Napi::CallbackInfo& info) {
  return wrap(info.Env(), std::make_shared<Ledger>());
}

Napi::Value internAddresses(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<Ledger>(info[0]);
  const auto intern = [&](Napi::Value text) {
    return ledger->addresses.internText(readString(text));
  };
  return copyToArray<u32>(info.Env(), readList(info[1], intern));
}

Napi::Value appendColumns(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<Ledger>(info[0]);
  const auto from = viewTypedArray<u32>(getField(info[1], "from"));
  const auto to = viewTypedArray<u32>(getField(info[1], "to"));
  const auto amount = viewTypedArray<double>(getField(info[1], "amount"));
  const auto time = viewTypedArray<double>(getField(info[1], "timestamp"));
  const size_t rowCount = from.size();
  require(to.size() == rowCount && amount.size() == rowCount && time.size() == rowCount,
          "from, to, amount and timestamp must have equal lengths.");
  for (size_t i = 0; i < rowCount; ++i) ledger->append({from[i], to[i], amount[i], time[i], 0});
  return {};
}

// info[1] has each row's sender, receiver, hash and input data, NUL-terminated, in one string:
// transferring a string from JavaScript costs more than parsing it. info[2] has as many numbers for
// each row: its amount, time, nonce and flags. info[3] is the file id.
Napi::Value appendRows(const Napi::CallbackInfo& info) {
  // The flags of src/read/ledger/memory/append-objects.ts.
  constexpr u32 kInternalFlag = 1;
  constexpr u32 kFailedFlag = 2;
  constexpr u32 kCreationFlag = 4;
  constexpr u32 kInputFlag = 8;
  const auto ledger = unwrap<Ledger>(info[0]);
  const std::string texts = readString(info[1]);
  const auto numbers = viewTypedArray<double>(info[2]);
  const u32 fileId = readClampedU32(info[3]);
  if (static_cast<size_t>(std::ranges::count(texts, '\0')) != numbers.size()) {
    throw Error("INVALID_INPUT",
                "A transaction's from, to and hash must not contain a NUL character.");
  }
  std::string_view remaining = texts;
  const auto readField = [&] {
    const size_t length = remaining.find('\0');
    return std::exchange(remaining, remaining.substr(length + 1)).substr(0, length);
  };
  std::string buffer;
  for (size_t i = 0; i + 4 <= numbers.size(); i += 4) {
    const std::string_view sender = readField();
    const std::string_view receiver = readField();
    const u32 flags = toNonce(numbers[i + 3]);
    TransferDetails details;
    details.kind =
        (flags & kInternalFlag) == 0 ? TransferKind::Transaction : TransferKind::Internal;
    details.hash = normalizeCell(readField());
    const CallData callData = parseCallData(normalizeCell(readField()));
    const RowFacts facts{.nonce = toNonce(numbers[i + 2]),
                         .callData = (flags & kInputFlag) != 0 ? callData : CallData::Unknown,
                         .isFailed = (flags & kFailedFlag) != 0,
                         .isCreation = (flags & kCreationFlag) != 0,
                         .isSupplemental = (flags & kFailedFlag) != 0 || receiver.empty()};
    Ledger& store = ledger->selectLedger(facts);
    const auto intern = [&](std::string_view address) {
      return store.addresses.intern(HashedAddress(canonicalizeAddress(address, buffer)));
    };
    Transaction row{intern(sender), intern(receiver.empty() ? kUnnamedContract : receiver),
                    numbers[i], numbers[i + 1], digestTransactionHash(details.hash)};
    // Rows of different files are never duplicates.
    if (row.identity != 0) row.identity ^= u64{fileId} << 1;
    store.append(row, fileId, store.packDetails(details), facts);
  }
  return {};
}

Napi::Value appendLedger(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<Ledger>(info[0]);
  const auto source = unwrap<Ledger>(info[1]);
  require(ledger != source, "A ledger cannot be appended to itself.");
  ledger->appendLedger(*source);
  return {};
}

// Removes duplicates, and replaces the mutable handle by a const one, so that JavaScript cannot
// append while jobs read the ledger. The caller releases it, so its size is not reported: that
// would start a full garbage collection.
Napi::Value sealLedger(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<Ledger>(info[1]);
  releaseHandle(info.Env(), getHandle(info[1]));
  const auto seal = [ledger](Task& task) -> ResultConverter {
    const u32 duplicateCount = dropDuplicates(task, *ledger);
    return [=, summary = summarizeLedger(*ledger)](Napi::Env env) {
      return toObject(env, {{"handle", wrap<const Ledger>(env, ledger)},
                            {"transactions", toNumber(env, ledger->size())},
                            {"addresses", toNumber(env, ledger->addresses.size())},
                            {"duplicates", toNumber(env, duplicateCount)},
                            {"totalAmount", toNumber(env, summary.totalAmount)},
                            {"firstTimestamp", toNumber(env, summary.firstTime)},
                            {"lastTimestamp", toNumber(env, summary.lastTime)}});
    };
  };
  return startJob(info, seal, ledger->countAllRows());
}

Napi::Value startMeasureRowSpan(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<const Ledger>(info[1]);
  const auto measure = [ledger](Task&) -> ResultConverter {
    return [rowSpan = measureRowSpan(*ledger)](Napi::Env env) { return toRowSpan(env, rowSpan); };
  };
  return startJob(info, measure, ledger->size());
}

Napi::Value getCanonicalAddress(const Napi::CallbackInfo& info) {
  std::string buffer;
  return toString(info.Env(), canonicalizeAddress(readString(info[0]), buffer));
}

}  // namespace

Napi::Value toRowSpan(Napi::Env env, const RowSpan& rowSpan) {
  return toObject(env, {{"firstTimestamp", toNumber(env, rowSpan.firstTime)},
                        {"lastTimestamp", toNumber(env, rowSpan.lastTime)},
                        {"commonAddresses", toStrings(env, rowSpan.commonAddresses)}});
}

void defineLedger(Napi::Object exports) {
  defineFunction(exports, "createLedger", createLedger);
  defineFunction(exports, "internAddresses", internAddresses);
  defineFunction(exports, "appendColumns", appendColumns);
  defineFunction(exports, "appendRows", appendRows);
  defineFunction(exports, "appendLedger", appendLedger);
  defineFunction(exports, "sealLedger", sealLedger);
  defineFunction(exports, "measureRowSpan", startMeasureRowSpan);
  defineFunction(exports, "canonicalizeAddress", getCanonicalAddress);
}

}  // namespace tsgn::binding
