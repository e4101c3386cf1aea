#include "tests/fakes/driver/call.h"

#include <pthread.h>

#include <atomic>
#include <utility>

#include "tests/fakes/machine/lock.h"
#include "tests/fakes/machine/tool.h"

namespace fake {
namespace {

enum class State { fresh, initialized, forked };

std::atomic<State> state = State::fresh;

CUresult result_of(const std::function<void()>& body) {
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.result;
  }
}

void note_context(CUpti_CallbackData& data) {
  data.context = top_context();
  data.contextUid = data.context != nullptr ? data.context->id : 0;
}

}  // namespace

CUresult initialize() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible == 0) return CUDA_ERROR_NO_DEVICE;
  static std::once_flag once;
  std::call_once(once, [] {
    // A child that was forked after cuInit cannot use CUDA.
    pthread_atfork(nullptr, nullptr, [] { state = State::forked; });
    state = State::initialized;
    inject_tool();
  });
  return state == State::initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult Call::operator()(const std::function<void()>& body) const {
  const bool is_tool = is_code_of_tool(return_address);
  if (state == State::forked && is_tool) fail(std::string("the tool called ") + name + " in a forked child");
  if (state != State::initialized) return CUDA_ERROR_NOT_INITIALIZED;

  const std::lock_guard lock(machine_mutex());
  static uint32_t last_correlation = 0;
  const Caller outer = std::exchange(caller(), {is_tool, ++last_correlation});
  CUresult result = CUDA_SUCCESS;
  uint64_t correlation_data = 0;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                          .functionName = name,
                          .functionParams = parameters,
                          .functionReturnValue = &result,
                          .correlationData = &correlation_data,
                          .correlationId = caller().correlation};
  note_context(data);
  const bool was_announced = announce(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  result = result_of(body);
  data.callbackSite = CUPTI_API_EXIT;
  note_context(data);
  if (was_announced) announce(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  caller() = outer;
  return result;
}

}  // namespace fake
