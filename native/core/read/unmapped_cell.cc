#include "read/unmapped_cell.h"

#include "read/cell.h"
#include "read/kind_text.h"

namespace tsgn {
namespace {

bool suggestsFailure(std::string_view text, std::string_view word, FlagHint hint) {
  if (hint == FlagHint::Failure) return parseStatus(text, StatusRule::ErrorFlag) == Status::Failed;
  if (hint == FlagHint::Success) return parseStatus(text, StatusRule::Outcome) == Status::Failed;
  return isOneOf(word, {"fail", "failed", "failure", "revert", "reverted", "executionreverted",
                        "error", "error0", "outofgas", "unsuccessful"});
}

bool isOtherChain(std::string_view word) {
  return isOneOf(word, {"polygon", "bsc", "arbitrum", "optimism", "avalanche", "gnosis", "base",
                        "fantom", "zksync", "linea", "tron", "solana"});
}

bool isTokenSymbol(std::string_view word) {
  return isOneOf(word, {"usdt", "usdc", "dai", "weth", "wbtc", "steth", "busd", "shib", "pepe",
                        "uni", "bnb", "matic"});
}

// Whether `text` is an address other than the row's sender, its receiver and the coin placeholders.
bool isThirdParty(std::string_view text, RowView& view) {
  constexpr size_t kAddressDigits = 40;
  const std::string_view digits = getHexDigits(text);
  if (digits.size() != kAddressDigits || digits.find_first_not_of("0eE") == std::string_view::npos)
    return false;
  const u64 digest = digestTransactionHash(text);
  return !view.getText(Role::To).empty() &&
         digest != digestTransactionHash(view.getText(Role::To)) &&
         digest != digestTransactionHash(view.getText(Role::From));
}

}  // namespace

Outcome checkUnmappedCells(const TableFormat& format, RowView& view, std::string_view token,
                           u32& column) {
  // A token contract, if the table has one, has already determined the asset.
  const bool isAssetUndetermined = !format.hasRole(Role::Asset) && getHexDigits(token).empty();
  std::string buffer;
  for (const auto [index, hint] : format.unmapped) {
    const std::string_view text = view.getColumnText(index);
    // A list describes the whole transaction, as Blockscout's `transaction_types` does.
    if (text.empty() || text.starts_with('[')) continue;
    column = index;
    const std::string_view word = isDigit(text[0]) ? "" : normalizeKeyword(text, buffer);
    if (suggestsFailure(text, word, hint)) return Outcome::UnmappedStatus;
    if (isAssetUndetermined && isThirdParty(text, view)) return Outcome::UnmappedAsset;
    if (word.empty()) continue;
    if (!format.hasRole(Role::Chain) && isOtherChain(word)) return Outcome::UnmappedChain;
    if (isAssetUndetermined && !format.hasRole(Role::Symbol) && isTokenSymbol(word))
      return Outcome::UnmappedSymbol;
    const KindKeyword kind = parseKind(word, true);
    if (kind == KindKeyword::NoTransfer || (token.empty() && kind >= KindKeyword::Token))
      return Outcome::UnmappedKind;
  }
  return Outcome::Kept;
}

}  // namespace tsgn
