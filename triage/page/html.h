// The parts of Lockstep's pages. A page is one file with no script, and every argument named `text` is escaped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::html {

// Blue and red stay apart for readers who cannot tell red from green.
constexpr const char* kRed = "#c53030";
constexpr const char* kOrange = "#ed8936";
constexpr const char* kBlue = "#2b6cb0";
constexpr const char* kPaleBlue = "#90cdf4";
constexpr const char* kPurple = "#b794f4";
constexpr const char* kGrey = "#d9dee6";
constexpr const char* kDark = "#1c2430";

std::string escaped(std::string_view text);
/// `inner` is markup.
std::string tag(std::string_view name, std::string_view inner, std::string_view style_class = "");
std::string page(std::string_view title_text, std::string_view body);
/// With a heading, and a line of text that says how to read it.
std::string section(std::string_view heading_text, std::string_view caption_text, std::string_view body);
/// The first row is the head. The cells are markup.
std::string table(const std::vector<std::vector<std::string>>& rows);

struct Point {
  double x = 0;
  double y = 0;
};

struct Series {
  std::string text;
  std::string color;
  /// In ascending x. A long one is drawn as the range of each column of pixels, so that no spike is lost.
  std::vector<Point> points;
  bool as_dots = false;
};

/// Vertical lines at some x, or ticks along the axis.
struct Marks {
  std::string text;
  std::string color;
  std::vector<double> at;
  bool as_ticks = false;
};

struct Chart {
  std::string x_text;
  std::string y_text;
  bool is_logarithmic = false;
  std::vector<Series> series{};
  std::vector<Marks> marks{};
};

std::string draw(const Chart& chart);

/// Spans columns from `first` up to but not including `end`.
struct Cell {
  double first = 0;
  double end = 0;
  std::string color;
  /// Shown on hovering.
  std::string text{};
  /// Shown in the cell if it fits, or beside a cell that is alone in its row.
  std::string label_text{};
};

struct Row {
  std::string text;
  std::vector<Cell> cells{};
  bool is_strong = false;
};

struct Swatch {
  std::string text;
  std::string color;
};

/// Rows of colored cells over one axis: a heat map, or a tree by levels.
struct Grid {
  /// Without it there is no axis.
  std::string x_text;
  double first = 0;
  double end = 1;
  std::vector<Row> rows{};
  std::vector<Swatch> legend{};
};

std::string draw(const Grid& grid);

}  // namespace lockstep::html
