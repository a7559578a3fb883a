#pragma once

#include <map>
#include <mutex>

#include "runtime/device.h"

namespace tadpole::cuda {

/// One thread's use of a resource of the current device that is slow to make, such as pinned memory or a
/// cuBLAS handle. Resources are never destroyed, because at exit the driver may be gone first.
template <typename Resource, Resource (*Make)()>
class Loan {
 public:
  Loan() {
    const int device = thread_state().device;
    {
      const std::lock_guard lock(shelf().mutex);
      node_ = shelf().idle.extract(device);
    }
    if (!node_) node_ = Resources{{device, Make()}}.extract(device);
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    const std::lock_guard lock(shelf().mutex);
    shelf().idle.insert(std::move(node_));
  }

  Resource get() const { return node_.mapped(); }

 private:
  using Resources = std::multimap<int, Resource>;

  struct Shelf {
    std::mutex mutex;
    Resources idle;
  };

  static Shelf& shelf() {
    static Shelf& instance = *new Shelf;
    return instance;
  }

  typename Resources::node_type node_;  ///< A node goes back to the shelf without allocating.
};

}  // namespace tadpole::cuda
