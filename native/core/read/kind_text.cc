#include "read/kind_text.h"

#include "read/cell.h"

namespace tsgn {

KindKeyword parseKind(std::string_view text, bool hasSender) {
  if (text.empty() || isDigit(text[0])) return KindKeyword::None;
  if (text == "call") return KindKeyword::Call;
  std::string buffer;
  // A kind can start a long trace position, as in "delegatecall_0_2".
  const std::string_view word = normalizeKeyword(text.substr(0, 24), buffer);
  if (!hasSender &&
      isOneOf(word, {"block", "log", "receipt", "contract", "token", "reward", "genesis"})) {
    return KindKeyword::NoTransfer;
  }
  if (startsWithAny(word, {"delegatecall", "callcode", "staticcall"}))
    return KindKeyword::NoTransfer;
  if (startsWithAny(word, {"erc721", "bep721", "trc721"}) ||
      isOneOf(word, {"nft", "nfttransfer", "specialnft", "tokennfttx"})) {
    return KindKeyword::Nft;
  }
  if (startsWithAny(word, {"erc20", "erc777", "erc1155", "erc404", "bep20", "bep1155", "trc20"}) ||
      isOneOf(word, {"token", "tokens", "tokentransfer", "tokentx", "token1155tx", "tokenminting",
                     "tokenburning"})) {
    return KindKeyword::Token;
  }
  if (word.starts_with("internal") || word == "txlistinternal") return KindKeyword::Internal;
  if (isOneOf(word, {"tx", "txn", "txlist", "transaction", "normal", "external"}))
    return KindKeyword::Transaction;
  if (isOneOf(word, {"native", "coin", "eth", "ether", "ethertransfer", "ethtransfer",
                     "cointransfer", "nativetransfer"})) {
    return KindKeyword::Coin;
  }
  const bool isCall = isOneOf(word, {"call", "create", "create2", "suicide", "selfdestruct"});
  return isCall ? KindKeyword::Call : KindKeyword::None;
}

}  // namespace tsgn
