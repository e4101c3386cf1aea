#include "profile/columns.h"
#include "profile/profile_file.h"

namespace dramlens {
namespace {

template <class Row>
void create_table(Database& database) {
  const std::string columns =
      column_list<Row>([](const char* name, const char* type) { return fmt::format("{} {}", name, type); });
  const std::string key = *Table<Row>::key != '\0' ? fmt::format(", PRIMARY KEY ({})", Table<Row>::key) : "";
  database.execute(fmt::format("CREATE TABLE {} ({}{})", Table<Row>::name, columns, key));
}

template <class Row>
class Inserter {
 public:
  explicit Inserter(Database& database)
      : m_statement(database, fmt::format("INSERT OR REPLACE INTO {} VALUES ({})", Table<Row>::name,
                                          column_list<Row>([](const char*, const char*) { return "?"; }))) {}

  void insert(const Row& row) {
    int index = 0;
    Table<Row>::columns(row, [&](const char*, const auto& value) { store(m_statement, index++, value); });
    m_statement.step();
  }

 private:
  Statement m_statement;
};

[[noreturn]] void cannot_write(const std::filesystem::path& file, const ProfileError& cause) {
  throw ProfileError(fmt::format("cannot write {}: {}", file.string(), cause.what()));
}

}  // namespace

ProfileWriter::ProfileWriter(const std::filesystem::path& file) : m_file(file) {
  try {
    m_database = std::make_unique<Database>(file, Database::Access::read_write);
    // The journal covers a killed process. Waiting for the disk as well would stall jobs on shared filesystems.
    m_database->execute("PRAGMA synchronous = OFF; BEGIN");
    m_database->execute(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", profile_application_id, profile_format));
    create_table<Process>(*m_database);
    create_table<SeriesRow>(*m_database);
    const Profile empty;
    for_each_list(empty, [&]<class Row>(const std::vector<Row>&) { create_table<Row>(*m_database); });
    m_database->execute("COMMIT");
  } catch (const ProfileError& error) {
    cannot_write(file, error);
  }
}

ProfileWriter::~ProfileWriter() = default;

void ProfileWriter::commit(const Profile& changes) {
  try {
    m_database->execute("BEGIN; DELETE FROM process");
    Inserter<Process>(*m_database).insert(changes.process);
    if (!changes.buckets.empty()) m_database->execute("DELETE FROM bucket");
    for_each_list(changes, [&]<class Row>(const std::vector<Row>& rows) {
      Inserter<Row> inserter(*m_database);
      for (const Row& row : rows) inserter.insert(row);
    });
    Inserter<SeriesRow> series(*m_database);
    for (const Measurement& measurement : changes.measurements) {
      for (const auto& [counter, values] : measurement.counters) {
        series.insert({measurement.observation, measurement.role, measurement.window, counter, values});
      }
    }
    m_database->execute("COMMIT");
  } catch (const ProfileError& error) {
    m_database->roll_back();
    cannot_write(m_file, error);
  }
}

}  // namespace dramlens
