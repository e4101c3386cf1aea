#include "tests/inject/programs/support/mapping.h"

namespace programs {

Mapping::Mapping(uint64_t bytes, uint64_t parts) {
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  size_t unit = 0;
  check(cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  const uint64_t part_bytes = (bytes / parts + unit - 1) / unit * unit;
  m_bytes = parts * part_bytes;
  check(cuMemAddressReserve(&m_address, m_bytes, 0, 0, 0));
  for (uint64_t offset = 0; offset < m_bytes; offset += part_bytes) {
    check(cuMemCreate(m_parts.emplace_back().out(), part_bytes, &properties, 0));
    check(cuMemMap(m_address + offset, part_bytes, 0, m_parts.back(), 0));
  }
  grant(0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

Mapping::~Mapping() {
  check(cuMemUnmap(m_address, m_bytes));
  check(cuMemAddressFree(m_address, m_bytes));
}

void Mapping::grant(int device, CUmemAccess_flags access) const {
  const CUmemAccessDesc granted{{CU_MEM_LOCATION_TYPE_DEVICE, device}, access};
  check(cuMemSetAccess(m_address, m_bytes, &granted, 1));
}

}  // namespace programs
