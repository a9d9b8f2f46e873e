#include "values.h"

#include <array>
#include <cmath>
#include <sstream>

#include "runtime/utf8_path.h"

namespace tsgn::binding {

void throwTypeMismatch(const char* expected, Napi::Value received) {
  // In the order of napi_valuetype.
  constexpr std::array kTypeNames = {"undefined", "null",   "boolean",  "number",   "string",
                                     "symbol",    "object", "function", "external", "bigint"};
  throw Error("INTERNAL", std::string("Expected ") + expected + ", received " +
                              kTypeNames.at(received.Type()) + ".");
}

double readDouble(Napi::Value value) {
  requireType(value.IsNumber(), "a number", value);
  return value.As<Napi::Number>().DoubleValue();
}

u64 readU64(Napi::Value value) {
  const double number = readDouble(value);
  if (number >= 0 && number <= 0x1p53 && number == std::trunc(number))
    return static_cast<u64>(number);
  std::ostringstream message;
  message << "Expected an integer from 0 to 2^53, received " << number << ".";
  throw Error("INTERNAL", message.str());
}

u32 readClampedU32(Napi::Value value) {
  return readDouble(value) >= kNone ? kNone : static_cast<u32>(readU64(value));
}

std::string readString(Napi::Value value) {
  requireType(value.IsString(), "a string", value);
  // One call suffices for a short string. A truncated one ends within a character of the limit.
  constexpr size_t kMaxCharacterBytes = 4;
  std::array<char, 128> buffer;  // NOLINT(*-member-init): filled below
  size_t length = 0;
  if (napi_get_value_string_utf8(value.Env(), value, buffer.data(), buffer.size(), &length) ==
          napi_ok &&
      length + kMaxCharacterBytes < buffer.size())
    return {buffer.data(), length};
  return value.As<Napi::String>().Utf8Value();
}

std::filesystem::path readPath(Napi::Value value) { return toPath(readString(value)); }

Napi::Value getField(Napi::Value object, const char* name) {
  requireType(object.IsObject(), "an object", object);
  return object.As<Napi::Object>().Get(name);
}

Napi::Value toObject(Napi::Env env,
                     std::initializer_list<std::pair<const char*, Napi::Value>> fields) {
  const Napi::Object object = Napi::Object::New(env);
  for (const auto& [name, value] : fields) object.Set(name, value);
  return object;
}

Napi::Error translateCurrentException(Napi::Env env) {
  const auto createError = [&](const char* code, const char* message) {
    Napi::Error error = Napi::Error::New(env, message);
    error.Set("code", code);
    return error;
  };
  try {
    throw;
  } catch (const Napi::Error& error) {
    return error;
  } catch (const Error& error) {
    Napi::Error result = createError(error.code(), error.what());
    if (error.optionToLower() != nullptr) result.Set("optionToLower", error.optionToLower());
    return result;
  } catch (const std::bad_alloc&) {
    return createError("OUT_OF_MEMORY", "Out of memory. Process fewer graphs per call.");
  } catch (const std::exception& error) {
    return createError("INTERNAL", error.what());
  }
}

void defineFunction(Napi::Object exports, const char* name, Function function) {
  const auto callback = [function](const Napi::CallbackInfo& info) {
    try {
      return function(info);
    } catch (...) {
      throw translateCurrentException(info.Env());
    }
  };
  exports.Set(name, Napi::Function::New(exports.Env(), callback, name));
}

}  // namespace tsgn::binding
