// Twins of the kernels in this folder's .cu files.
#include <algorithm>
#include <cstdio>

#include "tests/fakes/kernels/grid_loop.h"
#include "tests/fakes/machine/twin.h"

namespace fake {
namespace {

constexpr uint64_t word_bytes = sizeof(unsigned);

// A page at a time, so that loads and stores take turns in L2 as a real kernel's do.
template <class Visit>
void for_each_page(uint64_t count, Visit visit) {
  constexpr uint64_t page_words = 1024;
  for (uint64_t first = 0; first < count; first += page_words)
    visit(first * word_bytes, std::min(page_words, count - first));
}

// These two move a page with one call of memcpy, which a sanitizer checks far more quickly than each word.
struct Page {
  unsigned words[1024];
};

Page load_page(Sms& sms, CUdeviceptr address, uint64_t count) {
  Page page{};
  std::memcpy(page.words, sms.load<unsigned>(address, count).data(), count * word_bytes);
  return page;
}

void store_page(Sms& sms, CUdeviceptr address, uint64_t count, const Page& page) {
  std::memcpy(sms.store<unsigned>(address, count).data(), page.words, count * word_bytes);
}

__attribute__((no_sanitize("address", "thread", "undefined"))) void add_to(Page& sum, const Page& other) {
  for (size_t i = 0; i < sizeof(Page) / word_bytes; ++i) sum.words[i] += other.words[i];
}

Page page_of(unsigned value) {
  Page page{};
  std::ranges::fill(page.words, value);
  return page;
}

void bump(Sms& sms, CUdeviceptr data, uint64_t count) {
  const Page ones = page_of(1);
  for_each_page(count, [&](uint64_t offset, uint64_t words) {
    Page page = load_page(sms, data + offset, words);
    add_to(page, ones);
    store_page(sms, data + offset, words, page);
  });
}
FAKE_TWIN(bump);

void add(Sms& sms, CUdeviceptr left, CUdeviceptr right, CUdeviceptr sum, uint64_t count) {
  for_each_page(count, [&](uint64_t offset, uint64_t words) {
    Page page = load_page(sms, left + offset, words);
    add_to(page, load_page(sms, right + offset, words));
    store_page(sms, sum + offset, words, page);
  });
}
FAKE_TWIN(add);

void add_three(Sms& sms, CUdeviceptr a, CUdeviceptr b, CUdeviceptr c, CUdeviceptr sum, uint64_t count) {
  for_each_page(count, [&](uint64_t offset, uint64_t words) {
    Page page = load_page(sms, a + offset, words);
    for (const CUdeviceptr other : {b, c}) add_to(page, load_page(sms, other + offset, words));
    store_page(sms, sum + offset, words, page);
  });
}
FAKE_TWIN(add_three);

void widen(Sms& sms, CUdeviceptr narrow, CUdeviceptr wide, uint64_t count) {
  for_each_page(count, [&](uint64_t offset, uint64_t words) {
    const Page page = load_page(sms, narrow + offset, words);
    std::copy_n(page.words, words, sms.store<uint64_t>(wide + 2 * offset, words).begin());
  });
}
FAKE_TWIN(widen);

void bump_first(Sms& sms, CUdeviceptr data, uint64_t count) {
  for_each_page(count, [&](uint64_t offset, uint64_t words) {
    Page page = load_page(sms, data + offset, words);
    page.words[0] += offset == 0 ? 1 : 0;
    store_page(sms, data + offset, words, page);
  });
}
FAKE_TWIN(bump_first);

void fill(Sms& sms, CUdeviceptr data, uint64_t count, unsigned value) {
  const Page page = page_of(value);
  for_each_page(count, [&](uint64_t offset, uint64_t words) { store_page(sms, data + offset, words, page); });
}
FAKE_TWIN(fill);

void bump_described(Sms& sms, CUdeviceptr address_and_count) {
  const auto described = sms.load<uint64_t>(address_and_count, 2);
  bump(sms, described[0], described[1]);
}
FAKE_TWIN(bump_described);

void bump_and_print(Sms& sms, CUdeviceptr data, uint64_t count) {
  bump(sms, data, count);
  std::printf("the first word is %u\n", sms.poll(data));
}
FAKE_TWIN(bump_and_print);

bool await_flag(Sms& sms, CUdeviceptr flag, CUdeviceptr seen, int64_t limit_ns) {
  const bool is_raised = sms.poll(flag) != 0;
  if (!is_raised && sms.running_ns() < limit_ns) return false;
  const unsigned before = sms.load<unsigned>(seen)[0];
  sms.store<unsigned>(seen)[0] = before + (is_raised ? 1 : 0);
  return true;
}
FAKE_TWIN(await_flag);

void bump_variable(Sms& sms) {
  bump(sms, sms.variable("device_words"), variable_words);
}
FAKE_TWIN(bump_variable);

void bump_managed(Sms& sms) {
  bump(sms, sms.variable("managed_words"), variable_words);
}
FAKE_TWIN(bump_managed);

// What sets these apart shows only in their cubins.
[[maybe_unused]] const bool others_are_registered =
    register_twin("bump_with_heap", bump) && register_twin("bump_by_child", bump);

}  // namespace
}  // namespace fake
