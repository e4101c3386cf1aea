// fmt's compiled part. Distributions ship it only as a shared library, which a profiled program may have in another
// version, and compiling it from the headers in every file takes half of the build.
#include <fmt/format-inl.h>

namespace fmt::detail {

template decltype(thousands_sep_impl<char>) thousands_sep_impl<char>;
template decltype(decimal_point_impl<char>) decimal_point_impl<char>;
template decltype(dragonbox::to_decimal<float>) dragonbox::to_decimal<float>;
template decltype(dragonbox::to_decimal<double>) dragonbox::to_decimal<double>;

}  // namespace fmt::detail
