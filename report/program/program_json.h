// The program's views as JSON. schema/report.schema.json has the fields.
#pragma once

#include "report/render/json_model.h"

namespace dramlens::report {

// Sets `steps`, `opportunities`, `scopes`, `tensors`, `frames`, `sites` and `sources`, as far as the report has them.
void put_program(Json& run, const Report& report);

}  // namespace dramlens::report
