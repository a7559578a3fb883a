#pragma once

namespace tadpole {

/// While it lives, each of this thread's calls is one tile of a parallel loop, so split_work gives it no more
/// threads, and it writes past the cache if the loop does.
class TileScope {
 public:
  explicit TileScope(bool streams);
  TileScope(const TileScope&) = delete;
  TileScope& operator=(const TileScope&) = delete;
  ~TileScope();

  /// This thread's scope, or null. Scopes do not nest.
  static const TileScope* active();

  bool streams() const { return streams_; }

 private:
  bool streams_;
};

}  // namespace tadpole
