#include "runtime/tile_scope.h"

namespace tadpole {
namespace {

thread_local const TileScope* active_tile_scope = nullptr;

}  // namespace

TileScope::TileScope(bool streams) : streams_(streams) {
  active_tile_scope = this;
}

TileScope::~TileScope() {
  active_tile_scope = nullptr;
}

const TileScope* TileScope::active() {
  return active_tile_scope;
}

}  // namespace tadpole
