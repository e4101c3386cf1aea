#include "base/wide_text.h"

#include <iconv.h>

#include <memory>
#include <system_error>

namespace dramlens {

// glibc has this conversion built in, so it loads no module.
std::string to_utf8(std::wstring_view text) {
  iconv_t opened = iconv_open("UTF-8", "WCHAR_T");
  if (reinterpret_cast<intptr_t>(opened) == -1) throw std::system_error(errno, std::generic_category(), "iconv");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string utf8(4 * text.size(), '\0');
  char* from = reinterpret_cast<char*>(const_cast<wchar_t*>(text.data()));
  char* to = utf8.data();
  size_t unread = text.size() * sizeof(wchar_t);
  size_t room = utf8.size();
  iconv(converter.get(), &from, &unread, &to, &room);
  utf8.resize(utf8.size() - room);
  return utf8;
}

}  // namespace dramlens
