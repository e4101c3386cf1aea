#include "tests/inject/programs/support/handles.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace programs {
namespace {

std::string read_cubin(const std::string& name) {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../fakes";
  std::ostringstream image;
  if (!(image << std::ifstream(folder / (name + ".cubin"), std::ios::binary).rdbuf())) check(CUDA_ERROR_NOT_FOUND);
  return image.str();
}

}  // namespace

void check(CUresult result, std::source_location where) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "%s:%u: error %d\n", where.file_name(), where.line(), result);
  std::_Exit(1);
}

void print_error(const char* label, CUresult result) {
  const char* name = "an unknown error";
  cuGetErrorName(result, &name);
  std::printf("%s: %s\n", label, name);
}

PrimaryContext::PrimaryContext(int ordinal) {
  check(cuInit(0));
  check(cuDeviceGet(&m_device, ordinal));
  check(cuDevicePrimaryCtxRetain(&m_context, m_device));
  check(cuCtxSetCurrent(m_context));
}

Module::Module(const char* name) {
  check(cuModuleLoadData(out(), read_cubin(name).data()));
}

CUfunction Module::kernel(const char* name) const {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, *this, name));
  return function;
}

Library::Library(const char* name) {
  check(cuLibraryLoadData(out(), read_cubin(name).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
}

CUfunction Library::kernel(const char* name) const {
  CUkernel found = nullptr;
  check(cuLibraryGetKernel(&found, *this, name));
  return reinterpret_cast<CUfunction>(found);
}

Array::Array(size_t words_in_a_row, size_t rows) {
  const CUDA_ARRAY3D_DESCRIPTOR shape{words_in_a_row,           rows, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1,
                                      CUDA_ARRAY3D_SURFACE_LDST};
  check(cuArray3DCreate(out(), &shape));
}

}  // namespace programs
