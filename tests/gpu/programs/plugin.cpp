// A library whose constructor calls back into the program that loads it.
extern "C" void while_plugin_loads();

[[gnu::constructor]] static void call_program() {
  while_plugin_loads();
}
