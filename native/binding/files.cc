#include "job.h"
#include "read/file_batch.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

Napi::Value startMeasureFiles(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [paths = readList(info[1], readString)](Task& task) { return measureFiles(task, paths); },
      convertBufferResult<double>);
}

Napi::Value startReadFilePrefixes(const Napi::CallbackInfo& info) {
  const auto read = [paths = readList(info[1], readString), lengths = copyTypedArray<u32>(info[2])](
                        Task& task) { return readFilePrefixes(task, paths, lengths); };
  return startJob(info, read, convertBufferResult<u8>);
}

}  // namespace

void defineFiles(Napi::Object exports) {
  defineFunction(exports, "measureFiles", startMeasureFiles);
  defineFunction(exports, "readFileStarts", startReadFilePrefixes);
}

}  // namespace tsgn::binding
