#include "client/export/vtk.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/local/output.h"
#include "server/wire/macros.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

using absl::StrCat;

constexpr int kMaxAxes = 3;
// By dimension: VTK's vertex, line, quadrilateral and hexahedron.
constexpr uint8_t kCellTypes[] = {1, 3, 9, 12};
// A cell's corners in VTK's order. Bit a is a step along axis a.
constexpr int kCorners[] = {0b000, 0b001, 0b011, 0b010, 0b100, 0b101, 0b111, 0b110};

struct Mesh {
  std::vector<int> axes;  // The variables that are its coordinates.
  int dimension = 0;
  std::vector<int64_t> rows;     // The row that each point is.
  std::vector<int64_t> corners;  // Points, cell after cell.
};

std::vector<int> FirstAxes(int count) {
  std::vector<int> axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Mesh Cloud(const Prediction& prediction) {
  Mesh mesh = {.axes = FirstAxes(std::min<int>(std::ssize(prediction.variables), kMaxAxes))};
  mesh.rows.resize(prediction.rows());
  std::iota(mesh.rows.begin(), mesh.rows.end(), 0);
  mesh.corners = mesh.rows;
  return mesh;
}

// The part of a grid that `axes` span from the node `origin`.
Mesh Lattice(const Prediction& prediction, std::span<const int64_t> rows_by_node,
             const std::vector<int>& axes, int64_t origin) {
  Mesh mesh = {.axes = axes, .dimension = static_cast<int>(axes.size())};
  const int64_t side = prediction.side;
  std::vector<int64_t> nodes = {origin};  // The first axis runs fastest.
  std::vector<int64_t> strides;
  for (const int d : axes) {
    const int64_t stride = strides.emplace_back(std::ssize(nodes));
    const int64_t step = prediction.Stride(d);
    for (int64_t i = stride; i < stride * side; ++i) nodes.push_back(nodes[i - stride] + step);
  }
  std::vector<int64_t> points;
  for (const int64_t node : nodes) {
    points.push_back(rows_by_node[node] < 0 ? -1 : std::ssize(mesh.rows));
    if (points.back() >= 0) mesh.rows.push_back(rows_by_node[node]);
  }
  std::vector<int64_t> cell(1 << mesh.dimension);
  for (int64_t i = 0; i < std::ssize(points); ++i) {
    if (std::ranges::any_of(strides, [&](int64_t s) { return i / s % side == side - 1; })) continue;
    for (int c = 0; c < cell.size(); ++c) {
      int64_t corner = i;
      for (int a = 0; a < mesh.dimension; ++a) corner += (kCorners[c] >> a & 1) * strides[a];
      cell[c] = points[corner];
    }
    if (std::ranges::min(cell) >= 0)
      mesh.corners.insert(mesh.corners.end(), cell.begin(), cell.end());
  }
  return mesh;
}

std::string Attribute(std::string_view text) {
  return StrCat(
      "\"",
      absl::StrReplaceAll(wire::OneLine(text),
                          {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}),
      "\"");
}

std::string Opening(std::string_view type) {
  return StrCat("<?xml version=\"1.0\"?>\n<VTKFile type=\"", type,
                "\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n<", type,
                ">\n");
}

template <class Number>
std::string Array(std::string_view type, std::string_view name, const std::vector<Number>& numbers,
                  int components = 1) {
  const uint64_t size = numbers.size() * sizeof(Number);
  return StrCat(
      "<DataArray type=\"", type, "\" Name=", Attribute(name),
      components == 1 ? "" : StrCat(" NumberOfComponents=\"", components, "\""),
      " format=\"binary\">",
      absl::Base64Escape(StrCat(RawBytes(std::span(&size, 1)), RawBytes(std::span(numbers)))),
      "</DataArray>\n");
}

std::string Geometry(const Prediction& prediction, const Mesh& mesh) {
  std::vector<double> places;
  for (const int64_t row : mesh.rows) {
    for (int a = 0; a < kMaxAxes; ++a)
      places.push_back(a < mesh.axes.size() ? prediction.at(row, mesh.axes[a]) : 0);
  }
  std::vector<int64_t> ends(mesh.corners.size() >> mesh.dimension);
  for (size_t c = 0; c < ends.size(); ++c) ends[c] = (c + 1) << mesh.dimension;
  return StrCat(
      "<Piece NumberOfPoints=\"", mesh.rows.size(), "\" NumberOfCells=\"", ends.size(),
      "\">\n<Points>\n", Array("Float64", "Points", places, kMaxAxes), "</Points>\n<Cells>\n",
      Array("Int64", "connectivity", mesh.corners), Array("Int64", "offsets", ends),
      Array("UInt8", "types", std::vector(ends.size(), kCellTypes[mesh.dimension])), "</Cells>\n");
}

absl::Status WriteMesh(const Prediction& prediction, const Mesh& mesh,
                       const std::filesystem::path& path) {
  Output file(path);
  RETURN_IF_ERROR(file.Write(Opening("UnstructuredGrid")));
  RETURN_IF_ERROR(file.Write(Geometry(prediction, mesh)));
  // ParaView colours by the array that is named here.
  const size_t shown = std::min(prediction.variables.size(), prediction.names.size() - 1);
  RETURN_IF_ERROR(
      file.Write(StrCat("<PointData Scalars=", Attribute(prediction.names[shown]), ">\n")));
  std::vector<double> values(mesh.rows.size());
  for (const int c : prediction.DistinctColumns()) {
    std::ranges::transform(mesh.rows, values.begin(),
                           [&](int64_t row) { return prediction.at(row, c); });
    RETURN_IF_ERROR(file.Write(Array("Float64", prediction.names[c], values)));
  }
  RETURN_IF_ERROR(file.Write("</PointData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n"));
  return file.Commit();
}

absl::Status TooManyVariables() {
  return absl::InvalidArgumentError(
      "a VTK grid has at most three variables, and time as a fourth in a .pvd file. Write that, "
      "or a .npy file, or give --points");
}

}  // namespace

absl::Status WriteVtu(const Prediction& prediction, const std::filesystem::path& path) {
  if (prediction.side == 0) return WriteMesh(prediction, Cloud(prediction), path);
  const int variables = std::ssize(prediction.variables);
  if (variables > kMaxAxes) return TooManyVariables();
  return WriteMesh(prediction,
                   Lattice(prediction, prediction.RowsByNode(), FirstAxes(variables), 0), path);
}

absl::Status WritePvd(const Prediction& prediction, const std::filesystem::path& path) {
  const auto& variables = prediction.variables;
  const int time = std::ranges::find_if(variables, &Prediction::Variable::time) - variables.begin();
  if (prediction.side == 0 || time == variables.size()) {
    return absl::InvalidArgumentError(
        "a .pvd file is a time series: it needs --grid, and a problem with time. Write a .vtu "
        "file");
  }
  std::vector<int> axes = FirstAxes(std::ssize(variables));
  std::erase(axes, time);
  if (axes.size() > kMaxAxes) return TooManyVariables();
  const std::vector<int64_t> rows = prediction.RowsByNode();
  std::string list = Opening("Collection");
  for (int64_t step = 0; step < prediction.side; ++step) {
    const Mesh mesh = Lattice(prediction, rows, axes, step * prediction.Stride(time));
    const std::string name = StrCat(path.stem().string(), ".", step, ".vtu");
    RETURN_IF_ERROR(WriteMesh(prediction, mesh, path.parent_path() / name));
    absl::StrAppend(&list, "<DataSet timestep=\"",
                    wire::CsvNumber(prediction.Coordinate(time, step)), "\" file=", Attribute(name),
                    "/>\n");
  }
  return WriteFile(path, list + "</Collection>\n</VTKFile>\n");
}

}  // namespace pinnion::client
