#pragma once

// Conversions between JavaScript values and the core's types. This layer checks the types of
// arguments, and the core checks their lengths and ranges. TypeScript validates the user's values
// first, so a mismatch here throws INTERNAL.

#include <napi.h>

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/error.h"

namespace tsgn::binding {

template <class T>
constexpr napi_typedarray_type kArrayType = std::is_same_v<T, u8>        ? napi_uint8_array
                                            : std::is_same_v<T, u32>     ? napi_uint32_array
                                            : std::is_same_v<T, int32_t> ? napi_int32_array
                                            : std::is_same_v<T, u64>     ? napi_biguint64_array
                                            : std::is_same_v<T, float>   ? napi_float32_array
                                                                         : napi_float64_array;

[[noreturn]] void throwTypeMismatch(const char* expected, Napi::Value received);

// Throws INTERNAL, naming the `expected` type and that of `received`, unless `isExpectedType`.
inline void requireType(bool isExpectedType, const char* expected, Napi::Value received) {
  if (!isExpectedType) throwTypeMismatch(expected, received);
}

// The view is valid until control returns to JavaScript, so a job must use copyTypedArray.
template <class T>
span<const T> viewTypedArray(Napi::Value value) {
  requireType(
      value.IsTypedArray() && value.As<Napi::TypedArray>().TypedArrayType() == kArrayType<T>,
      "a typed array of the declared element type", value);
  const auto array = value.As<Napi::TypedArrayOf<T>>();
  return {array.Data(), array.ElementLength()};
}

template <class T>
std::vector<T> copyTypedArray(Napi::Value value) {
  const span<const T> view = viewTypedArray<T>(value);
  return {view.begin(), view.end()};
}

double readDouble(Napi::Value value);
// Reads an integer from 0 to 2^53.
u64 readU64(Napi::Value value);
// Reads a non-negative integer. Values above 2^32 - 1, including Infinity, become 2^32 - 1.
u32 readClampedU32(Napi::Value value);
std::string readString(Napi::Value value);
std::filesystem::path readPath(Napi::Value value);
Napi::Value getField(Napi::Value object, const char* name);

template <class Convert>
auto readList(Napi::Value value, const Convert& convert) {
  requireType(value.IsArray(), "an array", value);
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(value))> items;
  for (u32 i = 0, length = array.Length(); i < length; ++i) items.push_back(convert(array.Get(i)));
  return items;
}

// Returns the enumerator whose value is the index of the string `value` in `names`.
template <class Enum>
Enum readEnum(Napi::Value value, std::initializer_list<std::string_view> names) {
  const std::string name = readString(value);
  const auto* match = std::ranges::find(names, name);
  if (match == names.end()) throw Error("INTERNAL", "Unknown enumerator \"" + name + "\".");
  return static_cast<Enum>(match - names.begin());
}

inline Napi::Value toString(Napi::Env env, std::string_view text) {
  return Napi::String::New(env, text.empty() ? "" : text.data(), text.size());
}

// Returns an array of `getItem(i)` for each i below `count`.
template <class GetItem>
Napi::Value toList(Napi::Env env, size_t count, const GetItem& getItem) {
  Napi::Array array = Napi::Array::New(env, count);
  for (u32 i = 0; i < count; ++i) array.Set(i, getItem(i));
  return array;
}

template <class Texts>
Napi::Value toStrings(Napi::Env env, const Texts& texts) {
  return toList(env, texts.size(), [&](u32 i) { return toString(env, texts[i]); });
}

template <class T>
Napi::Value copyToArray(Napi::Env env, span<const T> values) {
  auto array = Napi::TypedArrayOf<T>::New(env, values.size(), kArrayType<T>);
  std::ranges::copy(values, array.Data());
  return array;
}

// Converts `buffer` to a typed array of `Element`. Above 16 KiB it is not copied: the garbage
// collector takes ownership.
template <class Element, class T>
Napi::Value moveToArray(Napi::Env env, Buffer<T> buffer) {
  constexpr size_t kMaxCopiedBytes = size_t{16} << 10;
  const size_t length = buffer.bytes() / sizeof(Element);
  if (buffer.bytes() <= kMaxCopiedBytes) {
    return copyToArray<Element>(env, {reinterpret_cast<const Element*>(buffer.data()), length});
  }
  auto owner = std::make_unique<Buffer<T>>(std::move(buffer));
  const auto memory = Napi::ArrayBuffer::New(
      env, owner->data(), owner->bytes(), [](Napi::Env, void*, Buffer<T>* owned) { delete owned; },
      owner.get());
  std::ignore = owner.release();
  return Napi::TypedArrayOf<Element>::New(env, length, memory, 0, kArrayType<Element>);
}

Napi::Value toObject(Napi::Env env,
                     std::initializer_list<std::pair<const char*, Napi::Value>> fields);

inline Napi::Value toNumber(Napi::Env env, auto number) {
  return Napi::Number::New(env, static_cast<double>(number));
}

// Converts the exception that is being handled to a JavaScript Error with a `code` property.
Napi::Error translateCurrentException(Napi::Env env);

using Function = Napi::Value (*)(const Napi::CallbackInfo&);
// Exports `function` as `name`, with its C++ exceptions converted by translateCurrentException.
void defineFunction(Napi::Object exports, const char* name, Function function);

}  // namespace tsgn::binding
