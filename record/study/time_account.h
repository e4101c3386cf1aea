#pragma once

#include <chrono>

namespace dramlens::record {

// Time spent on one kind of work, summed over all contexts.
struct TimeAccount {
  double seconds = 0;

  // Adds the time of a scope.
  class Charge {
   public:
    explicit Charge(TimeAccount& account) : m_account(account), m_before(account.seconds) {}
    // Setting rather than adding lets charges nest.
    ~Charge() {
      m_account.seconds = m_before + std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
    }
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;

   private:
    TimeAccount& m_account;
    double m_before;
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
  };
};

struct StudyBudget : TimeAccount {
  double limit_seconds = 0;

  double remaining() const { return limit_seconds - seconds; }
};

}  // namespace dramlens::record
