#include "report/symbols/call_sites.h"

#include <fmt/format.h>

#include <algorithm>

#include "profile/demangle.h"

namespace dramlens::report {
namespace {

struct CallSite {
  std::string functions;
  std::string line;
};

bool starts_with_any(std::string_view text, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [text](const char* prefix) { return text.starts_with(prefix); });
}

bool is_plumbing_function(std::string_view function) {
  return starts_with_any(function, {"cuda", "__cuda", "libcudart", "__device_stub", "__wrapper__", "_start"});
}

// nvcc makes a host function of the kernel's name, whose line is the kernel's own.
std::string line_of_call(const CodePlace& place, const std::string& kernel) {
  const auto source = std::ranges::find_if(place.sources, [&](const SourcePlace& each) {
    return each.function != kernel && !is_plumbing_function(each.function) && !is_library_source(each.file);
  });
  if (source == place.sources.end()) return "";
  return fmt::format("{}:{}", std::filesystem::path(source->file).filename().string(), source->line);
}

std::vector<NativeFrame> frames_of(const Profile& profile, SymbolCache& symbols) {
  std::vector<std::set<uint64_t>> addresses(profile.code_files.size());
  for (const Scope& scope : profile.scopes) {
    if (scope.kind == ScopeKind::native_frame) addresses[scope.file - 1].insert(scope.offset);
  }
  std::vector<const CodePlaces*> places;
  places.reserve(addresses.size());
  for (const CodeFile& file : profile.code_files) places.push_back(&symbols.places(file, addresses[file.id - 1]));
  std::vector<NativeFrame> frames;
  frames.reserve(profile.scopes.size());
  for (const Scope& scope : profile.scopes) {
    if (scope.kind != ScopeKind::native_frame) {
      frames.push_back({scope.parent});
      continue;
    }
    const CodePlaces& of_file = *places[scope.file - 1];
    const auto found = of_file.find(scope.offset);
    frames.push_back({scope.parent, std::filesystem::path(profile.code_files[scope.file - 1].path).filename(),
                      scope.offset, found != of_file.end() ? found->second : CodePlace()});
  }
  return frames;
}

CallSite call_site_of(Id scope, const std::vector<NativeFrame>& frames, const std::string& kernel) {
  constexpr size_t max_functions = 3;
  constexpr size_t max_frames = 64;
  CallSite site;
  std::string unnamed;
  const NativeFrame* last = nullptr;
  for (size_t functions = 0, seen = 0; scope != 0 && functions < max_functions && seen < max_frames; ++seen) {
    const NativeFrame& frame = frames[scope - 1];
    scope = frame.parent;
    if (frame.file.empty() || frame.is_plumbing() || (last != nullptr && frame.place.function == last->place.function))
      continue;
    if (frame.place.function.empty()) {
      // The outermost, since a stripped program's inner frames are its copy of the CUDA runtime.
      unnamed = fmt::format("{}+{:#x}", frame.file, frame.address);
      continue;
    }
    site.functions += (functions++ == 0 ? "" : " < ") + frame.place.function;
    if (site.line.empty()) site.line = line_of_call(frame.place, kernel);
    last = &frame;
  }
  site.functions = last != nullptr ? fmt::format("{} ({})", site.functions, last->file) : unnamed;
  return site;
}

}  // namespace

bool NativeFrame::is_plumbing() const {
  return starts_with_any(file, {"libcudart", "libc.", "libc-", "libffi", "libc10"}) ||
         is_plumbing_function(place.function);
}

bool is_library_source(std::string_view file) {
  return std::ranges::any_of(std::array{"/thrust/", "/cub/", "/cuda/std/", "/include/c++/", "/include/crt/",
                                        "/cuda_runtime", "/tmpxft_", ".stub.c"},
                             [file](const char* part) { return file.find(part) != std::string_view::npos; });
}

std::vector<NativeFrame> CallSites::name(Profile& profile, const std::filesystem::path& profile_file) {
  if (profile.scopes.empty()) return {};
  const std::filesystem::path folder = profile_file.parent_path();
  std::vector<NativeFrame> frames = frames_of(profile, m_by_folder.try_emplace(folder, folder).first->second);
  for (Shape& shape : profile.shapes) {
    if (!shape.call_site.empty() || shape.scope == 0) continue;
    const CallSite site = call_site_of(shape.scope, frames, function_name(demangle(shape.name)));
    shape.call_site = site.functions + (site.line.empty() ? "" : " at ") + site.line;
  }
  for (Window& window : profile.windows) {
    if (window.name.empty()) window.name = call_site_of(window.scope, frames, "").functions;
  }
  return frames;
}

void CallSites::save() const {
  for (const auto& [folder, symbols] : m_by_folder) symbols.save();
}

}  // namespace dramlens::report
