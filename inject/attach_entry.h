// What the Python package calls. It is no stable interface: the two are always of one version.
#pragma once

extern "C" {

// `options` has the names and values of `dramlens run`'s options in turn, and ends with null. Returns null, or a
// problem's id, a space and its text, which last until the next call. The caller makes one call at a time, and never
// nests stretches.
[[gnu::visibility("default")]] const char* dramlens_attach(const char* run, const char* const* options) noexcept;

// For "profile-from-start" "off".
[[gnu::visibility("default")]] void dramlens_start_recording() noexcept;

// Waits a quarter of a second at most for each context, so that the caller can handle signals.
[[gnu::visibility("default")]] bool dramlens_has_work_ended() noexcept;

// Work that is still running by now gets no figures. Does nothing if this process is not attached.
[[gnu::visibility("default")]] void dramlens_detach() noexcept;
}
