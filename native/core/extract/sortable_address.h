#pragma once

#include <cstring>

#include "read/address_table.h"
#include "runtime/parallel_sort.h"

namespace tsgn {

struct SortableAddress {
  u64 leadingBytes;  // decides most comparisons, without a cache miss for the text
  u32 id;
};

// Returns the first eight bytes of `text` as a big-endian number, padded with zeros.
inline u64 getLeadingBytes(std::string_view text) {
  u64 bytes = 0;
  if (text.size() >= sizeof bytes) {
    std::memcpy(&bytes, text.data(), sizeof bytes);
  } else {
    std::ranges::copy(text, reinterpret_cast<char*>(&bytes));
  }
  return __builtin_bswap64(bytes);
}

// Sorts `addresses`, whose ids refer to `table`, in text order.
inline void sortAddresses(Task& task, const AddressTable& table, span<SortableAddress> addresses,
                          Arena& scratch) {
  parallelSort(task, scratch, addresses, [&](const SortableAddress& a, const SortableAddress& b) {
    return a.leadingBytes != b.leadingBytes ? a.leadingBytes < b.leadingBytes
                                            : table.getText(a.id) < table.getText(b.id);
  });
}

}  // namespace tsgn
