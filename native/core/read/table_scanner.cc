// Converts table rows to ledger rows in one pass, and assigns each row one Outcome. Rows must be
// scanned in file order. The time is linear in the size of the cells that are read; memory grows
// only with the ledger and the set of reverted calls.

#include "read/table_scanner.h"
#include "read/known_tokens.h"

#include <bit>
#include <cmath>
#include <utility>

#include "read/cell.h"
#include "read/chain_order.h"
#include "read/spill.h"
#include "read/unmapped_cell.h"
#include "runtime/error.h"

namespace tsgn {

TableScanner::TableScanner(std::shared_ptr<ReadContext> context, TableFormat format,
                           std::vector<u32> fileIds)
    : context_(std::move(context)),
      format_(std::move(format)),
      fileIds_(std::move(fileIds)),
      unitsPerCoin_(std::pow(10.0, format_.decimalPlaces)),
      assetReader_(format_, statistics_),
      positionReader_(*context_, format_) {
  statistics_.recordCountByFile.resize(fileIds_.size());
  statistics_.rowCountByFile.resize(fileIds_.size());
  statistics_.activity.kindMaskByFile.resize(fileIds_.size());
}

std::unique_ptr<TableScanner> TableScanner::fork(Range files) const {
  require(files.begin <= files.end && files.end <= fileIds_.size(),
          "files must be a range of the scan's files.");
  auto forked = std::make_unique<TableScanner>(
      context_, format_, std::vector(fileIds_.begin() + files.begin, fileIds_.begin() + files.end));
  forked->statistics_.assets.maxTokenCount = std::numeric_limits<size_t>::max();
  return forked;
}

void TableScanner::scan(const Chunk& chunk, Range rows, Ledger* ledger) {
  RowView view(format_, chunk, rows.end);
  prefetchedCells_.assign(kPrefetchedRowCount, {HashedAddress(), HashedAddress()});
  for (view.row = rows.begin; view.row < rows.end; ++view.row) {
    currentRow_ = view.row;
    if (const size_t row = view.row + kPrefetchedRowCount - 1; ledger != nullptr && row < rows.end)
      prefetchAddresses(view, row, ledger->addresses);
    const u64 file = view.getFileIndex();
    require(file < fileIds_.size(), "A row's file index must be below the scan's file count.");
    const Outcome outcome = readRow(view, ledger);
    ++statistics_.recordCountByFile[file];
    ++statistics_.outcomeCounts[static_cast<size_t>(outcome)];
    if (outcome != Outcome::Blank) ++statistics_.rowCountByFile[file];
    if (outcome < (context_->skipsBadRows ? Outcome::UnmappedAsset : Outcome::WrongCellCount))
      continue;
    const Column& column = chunk[badColumn_];
    const bool isNumber = column.type == Column::Type::Number && column.hasValue(view.row);
    const std::string_view text = column.type == Column::Type::Binary
                                      ? view.getColumnText(badColumn_)
                                      : column.getRawText(view.row);
    statistics_.badRow = {outcome, static_cast<u32>(file), statistics_.recordCountByFile[file],
                          badColumn_,
                          isNumber ? std::to_string(column.getFixed<double>(view.row))
                                   : std::string(text.substr(0, 200))};
    return;
  }
}

Outcome TableScanner::classifyBlankRow(RowView& view, std::string_view sender) {
  if (!sender.empty()) {
    const bool isHeader = sender.size() == format_.senderHeader.size() &&
                          isOneOf(sender, {format_.senderHeader}) &&
                          std::isnan(view.readNumber(Role::Amount));
    return isHeader && format_.hasBlankRows ? Outcome::Blank : Outcome::Kept;
  }
  const auto isEmpty = [&](Role role) {
    return view.getText(role).empty() && std::isnan(view.readNumber(role));
  };
  if (!isEmpty(Role::To) || !isEmpty(Role::Amount) || !isEmpty(Role::Time)) return Outcome::Kept;
  const bool isBlank = format_.hasBlankRows && isEmpty(Role::Hash) && isEmpty(Role::Block);
  return isBlank ? Outcome::Blank : Outcome::NoTransfer;
}

bool TableScanner::hasWrongCellCount(RowView& view) {
  if (view.hasWrongCellCount()) return true;
  if (!view.mayHaveSplitAmount()) return false;
  if (format_.overflowColumn != 0) return view.hasCell(format_.overflowColumn);
  statistics_.mayHaveSplitAmount = true;
  return false;
}

// A trace without a hash identifies its transaction by block number and transaction index.
u64 TableScanner::digestTransaction(RowView& view, const Transfer& transfer) const {
  u64 digest = transfer.hashDigest;
  if (digest == 0 && format_.hasRole(Role::TransactionIndex)) {
    const double block = view.readNumber(Role::Block);
    const double index = view.readNumber(Role::TransactionIndex);
    if (block >= 0 && index >= 0)
      digest = combineDigests(std::bit_cast<u64>(block), std::bit_cast<u64>(index));
  }
  return digest != 0 && context_->isPerFile ? combineDigests(digest, transfer.file) : digest;
}

Status TableScanner::readStatus(RowView& view, const Transfer& transfer) {
  const Status status = view.readStatus(badColumn_);
  if (positionReader_.isUnderRevertedCall()) return Status::Failed;
  if (status == Status::Failed) {
    if (positionReader_.recordRevertedCall()) statistics_.hasNewRevertedCalls = true;
    return status;
  }
  const Status receiptStatus = context_->getReceiptStatus(transfer.hashDigest);
  if (receiptStatus == Status::Failed) return receiptStatus;
  if (status != Status::Unknown) return status;
  // Only a successful transaction emits a token's events.
  const bool isImplied = format_.hasOnlySuccesses || !transfer.details.token.empty();
  return isImplied ? Status::Succeeded : receiptStatus;
}

double TableScanner::readAmount(RowView& view, Role role, int decimalPlaces) {
  badColumn_ = format_.getColumnIndex(role);
  if (view.getColumn(role).type != Column::Type::Number) {
    return parseAmount(view.getText(role), decimalPlaces, format_.decimalMark, statistics_.numbers);
  }
  return decimalPlaces == 0 ? view.readNumber(role)
                            : view.readNumber(role) / std::pow(10.0, decimalPlaces);
}

// Reads an amount from separate incoming and outgoing columns. A self-transfer can have it in both.
// If one is 0 and the other empty, the amount is unknown: NaN.
double TableScanner::readInOutAmount(RowView& view, int decimalPlaces) {
  const double sent = readAmount(view, Role::AmountOut, decimalPlaces);
  if (sent > 0 && view.getText(Role::Amount).empty() && std::isnan(view.readNumber(Role::Amount)))
    return sent;
  const double received = readAmount(view, Role::Amount, decimalPlaces);
  if (!(received >= 0)) return received;
  if (sent >= 0) return std::max(received, sent);
  badColumn_ = format_.getColumnIndex(Role::AmountOut);
  return received > 0 && std::isnan(sent) && view.getText(Role::AmountOut).empty() ? received
                                                                                   : sent;
}

double TableScanner::readAmount(RowView& view, const Transfer& transfer) {
  const auto hasRoleValue = [&](Role role) {
    return format_.hasRole(role) &&
           (!view.getText(role).empty() || !std::isnan(view.readNumber(role)));
  };
  if (transfer.details.token.empty()) {
    const bool isRefund = hasRoleValue(Role::RefundAmount);
    const double amount =
        !isRefund && format_.hasRole(Role::AmountOut)
            ? readInOutAmount(view, format_.decimalPlaces)
            : readAmount(view, isRefund ? Role::RefundAmount : Role::Amount, format_.decimalPlaces);
    if (amount <= kMaxAmount) recordUnitEvidence(amount * unitsPerCoin_);
    return amount;
  }
  const Role role = hasRoleValue(Role::TokenAmount) ? Role::TokenAmount : Role::Amount;
  if (!hasRoleValue(role) && (transfer.kind == KindKeyword::Nft || hasRoleValue(Role::TokenId)))
    return 1;
  // A token of unknown decimals stays in its smallest unit.
  const double declaredDecimals = view.readNumber(Role::Decimals);
  const int decimals =
      declaredDecimals >= 0 && declaredDecimals <= 255 ? static_cast<int>(declaredDecimals) : 0;
  const int decimalPlaces = format_.decimalPlaces == 0 ? 0 : decimals;
  const double amount = role == Role::Amount && format_.hasRole(Role::AmountOut)
                            ? readInOutAmount(view, decimalPlaces)
                            : readAmount(view, role, decimalPlaces);
  // A forged token has any amount, so it must not decide the unit of other assets.
  if (decimals > 0 && amount <= kMaxAmount && !context_->mergesAssets) {
    statistics_.units.tokenDecimals = decimals;
    recordUnitEvidence(amount * std::pow(10.0, decimalPlaces));
  }
  return amount;
}

void TableScanner::recordUnitEvidence(double unscaledAmount) {
  UnitEvidence& units = statistics_.units;
  units.maxAmount = std::max(units.maxAmount, unscaledAmount);
  // Scaling down and up again changes the last few bits of an integer.
  if (units.fractionalAmount == 0 &&
      std::abs(unscaledAmount - std::rint(unscaledAmount)) > 1e-14 * std::abs(unscaledAmount)) {
    units.fractionalAmount = unscaledAmount;
  }
}

std::string_view TableScanner::readReceiver(RowView& view, const Transfer& transfer) const {
  if (const std::string_view to = view.getText(Role::To); !to.empty()) return to;
  if (const std::string_view refund = view.getText(Role::Refund); !refund.empty()) return refund;
  if (!transfer.details.token.empty()) return {};
  if (const std::string_view created = view.getText(Role::Created); !created.empty())
    return created;
  if (transfer.details.kind == TransferKind::Internal) return {};
  const auto created = context_->createdContracts.find(transfer.hashDigest);
  return created == context_->createdContracts.end() ? std::string_view() : created->second;
}

void TableScanner::readIdentity(RowView& view, Transfer& transfer) {
  transfer.details.hash = view.getText(Role::Hash);
  transfer.hashDigest = digestTransactionHash(transfer.details.hash);
  transfer.file = fileIds_[view.getFileIndex()];
  if (const double file = view.readNumber(Role::File); file >= 0 && file < kNone)
    transfer.file = static_cast<u32>(file);
  positionReader_.read(view, transfer.kind, digestTransaction(view, transfer), transfer.details);
}

double TableScanner::readTime(RowView& view) {
  const bool hasTime = format_.hasRole(Role::Time);
  badColumn_ = format_.getColumnIndex(hasTime ? Role::Time : Role::Block);
  return hasTime ? view.readTime(statistics_.dates)
                 : context_->getBlockTime(view.readNumber(Role::Block));
}

void TableScanner::recordKind(const RowView& view, TransferKind kind) {
  statistics_.activity.kindMaskByFile[view.getFileIndex()] |= 1U << static_cast<unsigned>(kind);
}

bool TableScanner::isCreation(RowView& view) const {
  const auto namesCreation = [&](u32 column) {
    return startsWithIgnoringCase(view.getColumnText(column), "create");
  };
  return (view.getText(Role::To).empty() && view.getText(Role::Refund).empty()) ||
         std::ranges::any_of(format_.kinds, namesCreation);
}

void TableScanner::readFacts(RowView& view, Transfer& transfer) const {
  RowFacts& facts = transfer.facts;
  if (format_.hasRole(Role::ExportedFacts)) {
    const double number = view.readNumber(Role::ExportedFacts);
    const u64 bits = number >= 0 && number < 0x1p53 ? static_cast<u64>(number) : 0;
    facts = RowFacts::decode(bits);
    if ((bits & kExportedInternalBit) != 0) transfer.details.kind = TransferKind::Internal;
    return;
  }
  if (transfer.details.kind == TransferKind::Token) {
    facts.token = digestToken(transfer.details.token);
    return;
  }
  facts.isCreation = isCreation(view);
  // In a row of an internal transfer, sources leave these cells empty or repeat the transaction's.
  if (transfer.details.kind == TransferKind::Internal) return;
  facts.nonce = toNonce(view.readNumber(Role::Nonce));
  if (format_.hasRole(Role::Input)) {
    facts.callData = parseCallData(view.getText(Role::Input).substr(0, 12));
  } else if (format_.hasRole(Role::Method)) {
    facts.callData = parseMethodName(view.getText(Role::Method), transfer.amount);
  }
}

Outcome TableScanner::supplementTokenRow(RowView& view, Transfer& transfer, Ledger* ledger) {
  recordKind(view, TransferKind::Token);
  readIdentity(view, transfer);
  if (view.readStatus(badColumn_) == Status::Failed ||
      context_->getReceiptStatus(transfer.hashDigest) == Status::Failed) {
    return Outcome::OtherAsset;
  }
  // A token's amount is no evidence of the coin's unit or number format.
  const UnitEvidence units = statistics_.units;
  NumberEvidence numbers = std::exchange(statistics_.numbers, {});
  transfer.amount = readAmount(view, transfer);
  statistics_.units = units;
  statistics_.numbers = std::move(numbers);
  return supplementRow(view, transfer, Outcome::OtherAsset, ledger);
}

Outcome TableScanner::supplementRow(RowView& view, Transfer& transfer, Outcome outcome,
                                    Ledger* ledger) {
  if (!collectsActivity()) return outcome;
  transfer.time = readTime(view);
  transfer.receiver = readReceiver(view, transfer);
  if (transfer.receiver.empty() && transfer.details.token.empty())
    transfer.receiver = kUnnamedContract;
  const bool isValid = transfer.amount >= 0 && transfer.amount <= kMaxAmount &&
                       !transfer.sender.empty() && !transfer.receiver.empty() &&
                       std::isfinite(transfer.time) && transfer.time >= context_->since &&
                       transfer.time <= context_->until;
  if (!isValid || transfer.details.kind == TransferKind::Internal) return outcome;
  ++statistics_.activity.supplementalCounts[static_cast<size_t>(outcome)];
  readFacts(view, transfer);
  transfer.facts.isFailed = outcome == Outcome::Failed;
  transfer.facts.isSupplemental = true;
  if (!format_.keptColumns.empty())
    transfer.details.keptValues = view.readKeptValues(keptValueBuffer_);
  transfer.tokenId = view.getText(Role::TokenId);
  if (ledger != nullptr) storeTransfer(transfer, *ledger);
  return outcome;
}

Outcome TableScanner::readRow(RowView& view, Ledger* ledger) {
  Transfer transfer;
  transfer.sender = view.getText(Role::From);
  if (transfer.sender.empty() && !view.getText(Role::Refund).empty())
    transfer.sender = view.getText(Role::Destroyed);
  if (const Outcome blank = classifyBlankRow(view, transfer.sender); blank != Outcome::Kept)
    return blank;
  badColumn_ = 0;
  if (hasWrongCellCount(view)) return Outcome::WrongCellCount;
  for (const u32 column : format_.kinds) {
    transfer.kind =
        std::max(transfer.kind, parseKind(view.getColumnText(column), !transfer.sender.empty()));
  }
  assetReader_.readChain(view);
  const bool isTransfer = transfer.kind != KindKeyword::NoTransfer;
  if (isTransfer) {
    transfer.details.token = assetReader_.readToken(view, transfer.kind, context_->token);
    if (transfer.details.token != context_->token && !context_->mergesAssets)
      return collectsActivity() ? supplementTokenRow(view, transfer, ledger) : Outcome::OtherAsset;
  }

  readIdentity(view, transfer);
  if (collectsActivity()) recordKind(view, transfer.details.kind);
  const Status status = readStatus(view, transfer);
  if (!isTransfer) return status == Status::Failed ? Outcome::Failed : Outcome::NoTransfer;
  if (status == Status::Invalid) return Outcome::BadStatus;
  // The amount of a failed row is still evidence of the unit.
  transfer.amount = readAmount(view, transfer);
  if (status == Status::Failed) return supplementRow(view, transfer, Outcome::Failed, ledger);
  if (!(transfer.amount >= 0 && transfer.amount <= kMaxAmount)) return Outcome::BadAmount;
  badColumn_ = format_.getColumnIndex(Role::From);
  if (transfer.sender.empty()) return Outcome::BadSender;

  transfer.time = readTime(view);
  if (!std::isfinite(transfer.time)) return Outcome::BadTime;
  if (transfer.time < context_->since || transfer.time > context_->until)
    return Outcome::OutsideWindow;

  if (!format_.unmapped.empty()) {
    const Outcome outcome = checkUnmappedCells(format_, view, transfer.details.token, badColumn_);
    if (outcome != Outcome::Kept) return outcome;
  }
  transfer.receiver = readReceiver(view, transfer);
  if (transfer.receiver.empty())
    return supplementRow(view, transfer, Outcome::ContractCreation, ledger);
  if (collectsActivity()) readFacts(view, transfer);
  if (status == Status::Unknown) ++statistics_.unknownStatusRowCount;
  if (!format_.keptColumns.empty())
    transfer.details.keptValues = view.readKeptValues(keptValueBuffer_);
  if (format_.readsChainOrder) {
    const ChainOrder order{ChainOrder::toIndex(view.readNumber(Role::Block)),
                           ChainOrder::toIndex(view.readNumber(Role::TransactionIndex))};
    transfer.details.keptValues = order.encode(transfer.details.keptValues, chainOrderBuffer_);
  }
  transfer.tokenId = view.getText(Role::TokenId);
  if (ledger != nullptr) storeTransfer(transfer, *ledger);
  return Outcome::Kept;
}

void TableScanner::prefetchAddresses(const RowView& view, size_t row, const AddressTable& table) {
  AddressPair& cells = prefetchedCells_[row % kPrefetchedRowCount];
  cells = {HashedAddress(view.getColumn(Role::From).getRawText(row)),
           HashedAddress(view.getColumn(Role::To).getRawText(row))};
  for (const HashedAddress& cell : cells) {
    table.prefetchSlot(cell.hash);
    if (context_->addressFilter) context_->addressFilter->prefetchSlot(cell.hash);
  }
  // A small table is in the cache.
  constexpr u32 kMinUncachedAddressCount = 1 << 13;
  if (table.size() < kMinUncachedAddressCount) return;
  constexpr size_t kStageRowCount = kPrefetchedRowCount / 4;
  const size_t secondStage = (row - kStageRowCount) % kPrefetchedRowCount;
  const size_t thirdStage = (row - (2 * kStageRowCount)) % kPrefetchedRowCount;
  for (size_t side = 0; side < cells.size(); ++side) {
    candidateIds_[secondStage][side] =
        table.prefetchCandidate(prefetchedCells_[secondStage][side].hash);
    table.prefetchText(candidateIds_[thirdStage][side]);
  }
}

HashedAddress TableScanner::hashAddress(std::string_view text, size_t side,
                                        std::string& buffer) const {
  const std::string_view canonical = canonicalizeAddress(text, buffer);
  const HashedAddress& cell = prefetchedCells_[currentRow_ % kPrefetchedRowCount][side];
  const bool isCell = canonical.data() == cell.text.data() && canonical.size() == cell.text.size();
  return isCell ? cell : HashedAddress(canonical);
}

void TableScanner::storeTransfer(const Transfer& transfer, Ledger& ledger) {
  const HashedAddress from = hashAddress(transfer.sender, 0, senderBuffer_);
  const HashedAddress to = hashAddress(transfer.receiver, 1, receiverBuffer_);
  if (collectsActivity() && !transfer.facts.isSupplemental)
    statistics_.activity.rowSpan.add(from.text, to.text, transfer.time);
  const auto& addressFilter = context_->addressFilter;
  if (addressFilter && addressFilter->find(from) == kNone && addressFilter->find(to) == kNone)
    return;
  u64 identity = transfer.hashDigest;
  if (identity == 0 && context_->hasSeveralFiles && !context_->isPerFile)
    identity = combineDigests(0, std::bit_cast<u64>(transfer.time + 0.0));
  if (identity != 0 && context_->isPerFile) identity = combineDigests(identity, transfer.file);
  // One log entry can transfer several ids of a token.
  if (identity != 0 && !transfer.details.token.empty())
    identity =
        combineDigests(identity, digestText(transfer.details.token) + digestText(transfer.tokenId));
  Ledger& store = ledger.selectLedger(transfer.facts);
  store.append({store.addresses.intern(from), store.addresses.intern(to), transfer.amount,
                transfer.time, identity},
               transfer.file, store.packDetails(transfer.details), transfer.facts);
}

}  // namespace tsgn
