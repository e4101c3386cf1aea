// A library that calls back into the program while it is being loaded, and so while the loader's lock is held.
extern "C" void while_plugin_loads();

namespace {

[[gnu::constructor]] void start() {
  while_plugin_loads();
}

}  // namespace
