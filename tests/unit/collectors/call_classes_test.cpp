// A new header fails these until each of its new calls has been given a class.
#include "collectors/hooks/call_classes.h"

#include <gtest/gtest.h>

#include <fstream>
#include <regex>
#include <set>

#include "collectors/hooks/harmless_calls.h"

namespace dramlens::collectors {
namespace {

std::set<std::string> calls_in_header() {
  std::ifstream header(DRAMLENS_CUPTI_INCLUDE "/cupti_driver_cbid.h");
  const std::regex declaration(R"(CUPTI_DRIVER_TRACE_CBID_(cu\w+))");
  const std::regex per_thread("_ptsz|_ptds");
  std::set<std::string> names;
  std::smatch match;
  for (std::string line; std::getline(header, line);) {
    if (std::regex_search(line, match, declaration)) names.insert(std::regex_replace(match.str(1), per_thread, ""));
  }
  return names;
}

bool is_unknown_on_purpose(const std::string& name) {
  static const std::regex families(
      // Graphics, whose memory no snapshot holds.
      "cu(D3D|GL|EGL|VDPAU|WGL|Graphics|NVN|EventCreateFrom|Stream.*ToCig).*|"
      // From before CUDA 4, which no header has led to since.
      "cu64.*|cu(Array(3D)?Create|Ctx(Create|Attach|Detach)|Mem(Alloc|AllocPitch|Free|Peer.*)|ModuleGetGlobal)|"
      "cuMemcpy(2D|2DUnaligned|3D|[ADH]to[ADH])(Async)?|cuMemsetD(2D)?(8|16|32)|cuTexRefSetAddress(2D(_v2)?)?|"
      // In no public header.
      "cuMemcpy_v2|cuMultiKernelCooperativeDomain(Create|Destroy)|cuNNSetAllocator|cuSemaphore(Create|Destroy|Export)|"
      "cuSubgrid.*|cuGraph(CreateWithArguments|LaunchWithArguments|NodeAddRelocation)|"
      // A launch after it can block while the counters are held, even with no barrier.
      "cuCtxWaitEvent|"
      // These move or share memory in ways that dramlens does not follow.
      "cuCheckpointProcess(Checkpoint|Lock|Restore|Unlock)|cuLaunchCooperativeKernelMultiDevice|cuMemMapArrayAsync");
  return std::regex_match(name, families);
}

TEST(CallClasses, EachCallInTheHeaderHasExactlyOne) {
  const CallClasses classes;
  const std::set<std::string> names = calls_in_header();
  ASSERT_GT(names.size(), 600U);
  for (const std::string& name : names) {
    const CallClass found = classes.of(name);
    if (found == CallClass::handled) {
      EXPECT_FALSE(is_harmless_call(name)) << name;
    } else {
      EXPECT_EQ(found != CallClass::harmless, is_unknown_on_purpose(name)) << name;
    }
    EXPECT_EQ(classes.hook_for(name) == nullptr, found == CallClass::harmless) << name;
  }
}

TEST(CallClasses, CuptiNamesTheCallsOfItsHeader) {
  std::set<std::string> named;
  for (const DriverCall& call : driver_calls()) named.insert(call.name);
  for (const std::string& name : calls_in_header()) EXPECT_TRUE(named.contains(name)) << name;
}

TEST(CallClasses, TheWorkOfCuda13_2IsHandledWithAnyHeader) {
  const CallClasses classes;
  for (const char* name : {"cuLaunchHostFunc_v2", "cuMemcpyWithAttributesAsync", "cuMemcpy3DWithAttributesAsync"}) {
    ASSERT_EQ(classes.of(name), CallClass::handled) << name;
    EXPECT_TRUE(classes.hook_for(name)->submits) << name;
  }
}

TEST(CallClasses, ANewerDriversCallsAreUnknown) {
  const CallClasses classes;
  EXPECT_EQ(classes.of("cuMemAllocSomewhereNew"), CallClass::unknown);
  for (const char* name : {"cuLaunchKernel_v9", "cuMemcpy4D", "cuStreamWaitValue128", "cuMemShuffleAsync"}) {
    EXPECT_EQ(classes.of(name), CallClass::unknown_work) << name;
  }
}

}  // namespace
}  // namespace dramlens::collectors
