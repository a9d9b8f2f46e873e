#include "read/asset_reader.h"

#include <algorithm>

#include "read/cell.h"

namespace tsgn {
namespace {

constexpr size_t kMaxSymbolBytes = 200;

bool isEtherSymbol(std::string_view text) {
  return isOneOf(text, {"eth", "ether", "ethereum", "ether(eth)", "ethereum(eth)", "ether (eth)",
                        "ethereum (eth)"});
}

// Some sources name the native coin by a placeholder address.
bool isCoinPlaceholder(std::string_view contract) {
  const std::string_view digits = getHexDigits(contract);
  const auto hasOnlyDigit = [&](char digit) {
    return digits.find_first_not_of(digit) == std::string_view::npos;
  };
  return isEtherSymbol(contract) || isOneOf(contract, {"native", "0x", "0x0", "0"}) ||
         (digits.size() == 40 && (hasOnlyDigit('0') || hasOnlyDigit('e')));
}

// Returns the ticker of a native coin from "BNB" or "BNB(BNB)", or empty for any other symbol.
std::string_view findCoinTicker(std::string_view symbol) {
  if (isEtherSymbol(symbol)) return "ETH";
  const size_t openOffset = symbol.rfind('(');
  if (openOffset != std::string_view::npos && symbol.ends_with(')'))
    symbol = symbol.substr(openOffset + 1, symbol.size() - openOffset - 2);
  std::string lowerCase;
  normalizeKeyword(symbol, lowerCase);
  for (const std::string_view ticker : {"BNB", "POL", "MATIC", "AVAX", "XDAI", "FTM", "CELO"}) {
    if (isOneOf(ticker, {lowerCase})) return ticker;
  }
  return {};
}

}  // namespace

AssetReader::AssetReader(const TableFormat& format, ScanStatistics& statistics)
    : format_(&format),
      statistics_(&statistics),
      hasAssetColumns_(format.hasRole(Role::Asset) || format.hasRole(Role::Contract) ||
                       format.hasRole(Role::Symbol) || format.hasRole(Role::TokenId) ||
                       format.hasRole(Role::Decimals) ||
                       format.defaultAsset != DefaultAsset::Coin) {}

// Role::Contract can also hold a created contract, or the account whose history was exported. Such
// an address equals the row's sender or receiver, or replaces an empty receiver.
std::string_view AssetReader::readContract(RowView& view, KindKeyword kind) {
  const std::string_view asset = view.getText(Role::Asset);
  const std::string_view text = view.getText(Role::Contract);
  if (getHexDigits(text).empty() || (!asset.empty() && !isCoinPlaceholder(asset)))
    return canonicalizeAddress(asset, tokenBuffer_);
  const std::string_view contract = canonicalizeAddress(text, tokenBuffer_);
  const std::string_view receiver = view.getText(Role::To);
  if (receiver.empty() && kind < KindKeyword::Token && view.getText(Role::Symbol).empty())
    return {};
  const bool isParty = canonicalizeAddress(receiver, addressBuffer_) == contract ||
                       canonicalizeAddress(view.getText(Role::From), addressBuffer_) == contract;
  if (isParty) {
    statistics_->assets.hasPartyContract = true;
    return format_->isContractToken ? contract : std::string_view();
  }
  if (!isCoinPlaceholder(contract)) statistics_->assets.hasThirdPartyContract = true;
  return contract;
}

std::string_view AssetReader::identifyToken(RowView& view, KindKeyword kind) {
  const bool isToken = kind >= KindKeyword::Token || format_->defaultAsset == DefaultAsset::Token;
  const std::string_view contract = readContract(view, kind);
  // Polygon's coin has a system contract, which sources list as `native`.
  const bool isCoinContract =
      isCoinPlaceholder(contract) ||
      (kind == KindKeyword::Coin && contract == "0x0000000000000000000000000000000000001010");
  if (!contract.empty() && (isToken || !isCoinContract)) return contract;

  const std::string_view symbol = view.getText(Role::Symbol);
  const bool isCoinKind = kind >= KindKeyword::Coin && !isToken;
  const std::string_view ticker = findCoinTicker(symbol);
  // In a table with symbols but no contracts, BNB could also be a token on Ethereum.
  const bool isCoinSymbol =
      ticker == "ETH" || (!ticker.empty() && (isCoinKind || format_->hasRole(Role::Asset) ||
                                              format_->hasRole(Role::Contract)));
  if (!isToken && isCoinSymbol) {
    recordCoin(statistics_->numbers, ticker);
    return {};
  }
  if (!isToken && isCoinPlaceholder(symbol)) return {};
  if (!isToken && (isCoinContract || kind == KindKeyword::Coin)) {
    if (!symbol.empty()) recordCoin(statistics_->numbers, symbol);
    return {};
  }
  if (!symbol.empty()) {
    // A token must not be reported under the coin's name.
    if (ticker == "ETH") return tokenBuffer_.assign("token named ").append(symbol);
    return canonicalizeAddress(symbol.substr(0, kMaxSymbolBytes), tokenBuffer_);
  }
  if (isCoinKind) return {};
  const bool hasContracts = format_->hasRole(Role::Asset) || format_->hasRole(Role::Contract);
  const std::string_view tokenId = view.getText(Role::TokenId);
  const double decimals = view.readNumber(Role::Decimals);
  const bool hasTokenCells =
      (!tokenId.empty() && !isEtherSymbol(tokenId)) || (decimals >= 0 && decimals != 18) ||
      (format_->defaultAsset == DefaultAsset::TokenIfLogged && !view.getText(Role::Log).empty());
  const bool isUnnamedToken = isToken || format_->defaultAsset == DefaultAsset::TokenUnlessCoin ||
                              (hasTokenCells && !hasContracts);
  return isUnnamedToken ? kUnnamedToken : std::string_view();
}

std::string_view AssetReader::readToken(RowView& view, KindKeyword kind,
                                        std::string_view selectedToken) {
  const bool mayBeToken = hasAssetColumns_ || kind >= KindKeyword::Token;
  const std::string_view token = mayBeToken ? identifyToken(view, kind) : std::string_view();
  if (token.empty()) {
    ++statistics_->assets.coinRowCount;
    return {};
  }
  auto& tokens = statistics_->assets.tokens;
  auto entry = tokens.find(token);
  if (entry == tokens.end() &&
      (tokens.size() < statistics_->assets.maxTokenCount || token == selectedToken)) {
    const std::string symbol(view.getText(Role::Symbol).substr(0, kMaxSymbolBytes));
    entry = tokens.emplace(token, TokenCount{0, symbol, tokens.size()}).first;
  }
  if (entry != tokens.end()) ++entry->second.rowCount;
  return token;
}

void AssetReader::readChain(RowView& view) {
  const std::string_view chain = view.getText(Role::Chain).substr(0, kMaxSymbolBytes);
  if (!chain.empty()) statistics_->assets.addChain(chain);
}

}  // namespace tsgn
