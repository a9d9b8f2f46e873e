#include "poisoning.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

Napi::Object initialize(Napi::Env /*env*/, Napi::Object exports) {
  defineTasks(exports);
  defineLifetimes(exports);
  defineFiles(exports);
  defineDatabase(exports);
  defineScan(exports);
  defineLedger(exports);
  defineSpill(exports);
  defineExtract(exports);
  defineMap(exports);
  defineDescribe(exports);
  defineLists(exports);
  defineEmbed(exports);
  defineEstimators(exports);
  defineMonitor(exports);
  definePoisoning(exports);
  defineNeural(exports);
  defineNetworks(exports);
  defineWrite(exports);
  defineTables(exports);
  defineTableRows(exports);
  defineTrace(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(tsgn, initialize)

}  // namespace tsgn::binding
