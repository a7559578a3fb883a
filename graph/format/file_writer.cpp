// Writes a Model as the bytes of a graph file. Calls that add to the buffer are never nested as arguments of
// one another, since the bytes would then depend on the compiler's order of evaluation.
#include <algorithm>

#include "graph/format/file_layout.h"
#include "graph/format/storage.h"
#include "graph/format/stored_types.h"
#include "io/output_file.h"

namespace tadpole::graph {
namespace {

using flatbuffers::Offset;

std::span<const std::byte> elements_of(const Constant& constant) {
  const NDArray& value = constant.value;
  return {value.bytes(), static_cast<size_t>(value.size() * value.item_size())};
}

schema::ElementType stored_type(DataType dtype) {
  return std::ranges::find(kStoredTypes, dtype, &StoredType::dtype)->stored;
}

/// A file states the oldest version that can hold it, so that older releases open all that they can run.
uint32_t version_for(const Model& model) {
  const auto skips_input = [](const Node& node) {
    return std::ranges::count(node.inputs, std::string_view()) != 0;
  };
  return std::ranges::any_of(model.nodes, skips_input) ? 2 : 1;
}

/// It shares no strings or tables, so the reader's bound on expansion never refuses its files.
class Encoder {
 public:
  explicit Encoder(const Model& model) {
    builder_.ForceDefaults(true);  // -0.0 equals the default, and would be dropped.
    const auto inputs = each<schema::Input>(model.inputs);
    const auto constants = each<schema::Constant>(model.constants);
    const auto nodes = each<schema::Node>(model.nodes);
    const auto outputs = each<schema::Name>(model.outputs);
    schema::FinishSizePrefixedGraphBuffer(
        builder_, schema::CreateGraph(builder_, version_for(model), inputs, constants, nodes, outputs));
    require_room(0);
  }

  std::span<const std::byte> tables() const {
    return std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
  }

 private:
  void require_room(size_t bytes) const {
    if (builder_.GetSize() + bytes > kMaxTableBytes) {
      fail(ErrorCode::kUnsupported, "the graph is too large to save: its tables would take over ",
           kMaxTableBytes, " bytes");
    }
  }

  Offset<flatbuffers::String> text(const std::string& value) {
    require_room(value.size());
    return builder_.CreateString(value);
  }

  Offset<flatbuffers::Vector<int64_t>> integers(std::span<const int64_t> values) {
    require_room(values.size_bytes());
    return builder_.CreateVector(std::vector(values.begin(), values.end()));
  }

  template <typename Table, typename Item>
  Offset<flatbuffers::Vector<Offset<Table>>> each(const std::vector<Item>& items) {
    std::vector<Offset<Table>> offsets;
    offsets.reserve(items.size());
    for (const Item& next : items) {
      require_room(0);
      offsets.push_back(item(next));
    }
    return builder_.CreateVector(offsets);
  }

  Offset<schema::Name> item(const std::string& name) { return schema::CreateName(builder_, text(name)); }

  Offset<schema::Dimension> item(const Dimension& dimension) {
    if (const auto* length = std::get_if<int64_t>(&dimension))
      return schema::CreateDimension(builder_, *length);
    return schema::CreateDimension(builder_, 0, text(std::get<std::string>(dimension)));
  }

  Offset<schema::Input> item(const GraphInput& input) {
    const auto shape = each<schema::Dimension>(input.shape);
    return schema::CreateInput(builder_, text(input.name), stored_type(input.dtype), shape);
  }

  Offset<schema::Constant> item(const Constant& constant) {
    const NDArray& value = constant.value;
    const uint64_t offset = aligned_offset(data_bytes_);
    const uint64_t size = elements_of(constant).size();
    data_bytes_ = offset + size;
    const auto shape = integers({value.shape().begin(), value.shape().end()});
    return schema::CreateConstant(builder_, text(constant.name), stored_type(value.dtype()), shape, offset,
                                  size);
  }

  Offset<schema::Node> item(const Node& node) {
    const auto inputs = each<schema::Name>(node.inputs);
    const auto outputs = each<schema::Name>(node.outputs);
    const auto arguments = each<schema::Argument>(node.arguments);
    if (node.op.empty()) return schema::CreateNode(builder_, {}, node.op_hash, inputs, outputs, arguments);
    return schema::CreateNode(builder_, text(node.op), 0, inputs, outputs, arguments);
  }

  Offset<schema::Argument> item(const Arguments::value_type& argument) {
    const auto name = text(argument.first);
    const auto finish = [&]<typename Table>(Offset<Table> stored) {
      return schema::CreateArgument(builder_, name, schema::ValueTraits<Table>::enum_value, stored.Union());
    };
    return std::visit([&](const auto& given) { return finish(value(given)); }, argument.second);
  }

  Offset<schema::IntValue> value(int64_t given) { return schema::CreateIntValue(builder_, given); }
  Offset<schema::FloatValue> value(double given) { return schema::CreateFloatValue(builder_, given); }
  Offset<schema::BoolValue> value(bool given) { return schema::CreateBoolValue(builder_, given); }
  Offset<schema::TypeValue> value(DataType given) {
    return schema::CreateTypeValue(builder_, stored_type(given));
  }
  Offset<schema::IntListValue> value(const std::vector<int64_t>& given) {
    return schema::CreateIntListValue(builder_, integers(given));
  }

  flatbuffers::FlatBufferBuilder builder_;
  uint64_t data_bytes_ = 0;
};

/// Gives the file to `write` piece by piece, so that no constant is copied on the way.
template <typename Write>
void write_pieces(const Encoder& encoder, const Model& model, Write write) {
  static constexpr std::array<std::byte, kDataAlignment> kPadding{};
  write(encoder.tables());
  uint64_t written = encoder.tables().size();
  for (const Constant& constant : model.constants) {
    write(std::span(kPadding.data(), aligned_offset(written) - written));
    write(elements_of(constant));
    written = aligned_offset(written) + elements_of(constant).size();
  }
}

}  // namespace

std::vector<std::byte> model_bytes(const Model& model) {
  const Encoder encoder(model);
  size_t size = 0;
  write_pieces(encoder, model, [&](std::span<const std::byte> piece) { size += piece.size(); });
  std::vector<std::byte> bytes(size);
  auto next = bytes.begin();
  write_pieces(encoder, model,
               [&](std::span<const std::byte> piece) { next = std::copy(piece.begin(), piece.end(), next); });
  return bytes;
}

void save_model(const Model& model, const std::string& path) {
  const Encoder encoder(model);
  io::OutputFile file(path);
  write_pieces(encoder, model, [&](std::span<const std::byte> piece) { file.write(piece); });
  file.flush();
  file.commit();
}

}  // namespace tadpole::graph
