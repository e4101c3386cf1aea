#include "report/render/page.h"

#include <zlib.h>

#include <cmath>
#include <stdexcept>
#include <string_view>

#include "base/terminal_text.h"
#include "report/render/glossary.h"
#include "report/render/web_assets.h"

namespace dramlens::report {
namespace {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string deflated(const std::string& text) {
  constexpr int level = 5;
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
                text.size(), level) != Z_OK) {
    throw std::runtime_error("cannot compress the report: out of memory");
  }
  packed.resize(size);
  return packed;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i) bits = bits << 8U | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    for (size_t i = 0; i < 4; ++i) text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

// The long fractions of means are never shown, and they do not compress.
void drop_unseen_digits(Json& value) {
  if (value.is_structured()) {
    for (Json& member : value) drop_unseen_digits(member);
  } else if (value.is_number_float() && std::abs(value.get<double>()) >= 1000) {
    value = json_number(std::round(value.get<double>()));
  }
}

Json glossary_json() {
  Json json;
  for (const Term& term : glossary()) {
    Json& entry = json[std::string(term.id)];
    entry["label"] = term.label;
    entry["meaning"] = term.meaning;
  }
  return json;
}

constexpr std::string_view title_slot = "{{title}}";
constexpr std::string_view style_slot = "/* {{style}} */";
constexpr std::string_view text_slot = "{{text}}";
constexpr std::string_view data_slot = "<!-- {{data}} -->";
constexpr std::string_view script_slot = "/* {{script}} */";

// The template's own text from one slot to the next. An empty slot stands for the start or the end.
std::string_view between(std::string_view from, std::string_view to) {
  const size_t start = web_page.find(from) + from.size();
  return web_page.substr(start, to.empty() ? std::string_view::npos : web_page.find(to) - start);
}

}  // namespace

Page::Page(std::ostream& out, const std::string& title, const std::string& plain_text) : m_out(out) {
  out << between("", title_slot) << escape_html(terminal_safe(title)) << between(title_slot, style_slot) << web_style
      << between(style_slot, text_slot) << escape_html(plain_text) << between(text_slot, data_slot);
  add_data("glossary", glossary_json());
}

void Page::add_data(const std::string& id, Json value) {
  drop_unseen_digits(value);
  m_out << R"(<script type="application/octet-stream" id="data-)" << id << "\">" << base64(deflated(json_text(value)))
        << "</script>\n";
}

void Page::finish() {
  m_out << between(data_slot, script_slot) << web_script << between(script_slot, "");
}

}  // namespace dramlens::report
