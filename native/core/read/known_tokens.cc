#include "read/known_tokens.h"

#include <algorithm>
#include <array>

#include "read/cell.h"

namespace tsgn {
namespace {

constexpr auto kKnownTokens = std::to_array<KnownToken>({
    {"0xdac17f958d2ee523a2206206994597c13d831ec7", 1e6, 3},      // USDT
    {"0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48", 1e6, 3},      // USDC
    {"0x6b175474e89094c44da98b954eedeac495271d0f", 1e18, 3},     // DAI
    {"0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2", 1e18, 1e-3},  // WETH
    {"0x2260fac5e5542a773aa44fbcfedf7c193bc2c599", 1e8, 5e-5},   // WBTC
});

u32 hashTokenName(std::string_view name) { return static_cast<u32>(digestText(name)) | 1; }

}  // namespace

const KnownToken* findKnownToken(u32 token) {
  static const auto kDigests = [] {
    std::array<u32, kKnownTokens.size()> digests{};
    std::ranges::transform(kKnownTokens, digests.begin(), hashTokenName, &KnownToken::contract);
    return digests;
  }();
  const auto index = static_cast<size_t>(std::ranges::find(kDigests, token) - kDigests.begin());
  return index < kKnownTokens.size() ? &kKnownTokens[index] : nullptr;
}

// An attacker can search for a contract with a given 31-bit hash. Such a contract gets another id.
u32 digestToken(std::string_view name) {
  const u32 hash = hashTokenName(name);
  const KnownToken* const token = findKnownToken(hash);
  return token == nullptr || token->contract == name ? hash : hash ^ 2;
}

}  // namespace tsgn
