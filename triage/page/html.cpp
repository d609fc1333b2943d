#include "triage/page/html.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "kernels/support/text.h"

#include "kernels/support/format.h"

namespace lockstep::html {
namespace {

constexpr double kWidth = 960;
constexpr double kLeft = 150;
constexpr double kRight = kWidth - 16;
constexpr double kChartHeight = 140;
/// Ticks stand between the curves and this.
constexpr double kChartFloor = kChartHeight + 12;
constexpr double kAxisHeight = 38;
constexpr size_t kLongestLabel = 22;

constexpr std::string_view kStyle = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:960px;margin:24px auto;padding:0 16px}
h1{font-size:22px;margin:0 0 8px;overflow-wrap:anywhere}h2{font-size:17px;margin:26px 0 2px}p{margin:2px 0 8px;color:#4a5568}
pre{font:13px/1.45 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere;margin:8px 0}
.verdict{border-left:6px solid #b7791f;background:#f7f8fa;padding:12px 16px}.hardware,.damaged{border-color:#c53030}
.plain{color:#1c2430;font-size:16px}.clean{border-color:#2b6cb0}.next{background:#1c2430;color:#fff;padding:8px 12px}
svg{width:100%;height:auto;display:block}svg text{font-size:12px;fill:#4a5568}svg .strong{font-weight:700;fill:#c53030}
svg .inside{fill:#fff}table{border-collapse:collapse;font:13px ui-monospace,monospace;display:block;overflow-x:auto}
th,td{text-align:left;padding:3px 12px 3px 0;border-bottom:1px solid #e2e8f0;vertical-align:top}
td,h2,p{overflow-wrap:anywhere}.whole{white-space:nowrap}mark{background:#c53030;color:#fff}.legend{font-size:13px;color:#4a5568}
.legend i{display:inline-block;width:11px;height:11px;margin:0 5px 0 14px}
)";

struct Scale {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void take(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double place(double value, double from, double to) const {
    return high > low ? from + (value - low) / (high - low) * (to - from) : (from + to) / 2;
  }
  /// At multiples of 1, 2 or 5 times a power of ten, and no closer than `least`.
  std::vector<double> ticks(double most, double least) const {
    if (!(high > low)) return {low};
    const double rough = std::max(least, (high - low) / most);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double gap = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    std::vector<double> values;
    for (int i = 0; (std::ceil(low / gap) + i) * gap <= high; ++i)
      values.push_back((std::ceil(low / gap) + i) * gap + 0.0);
    return values;
  }
};

std::string label(double x, double y, std::string_view anchor, std::string_view text,
                  std::string_view style_class = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" class="{}">{}</text>)", x, y, anchor, style_class,
                     escaped(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view color) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}"/>)", x1, y1, x2, y2, color);
}

std::string x_axis(const Scale& scale, double y, std::string_view text) {
  std::string svg = line(kLeft, y, kRight, y, "#a0aec0");
  for (const double tick : scale.ticks(8, 1)) {
    const double x = scale.place(tick, kLeft, kRight);
    svg += line(x, y, x, y + 4, "#a0aec0") +
           label(x, y + 17, x > kRight - 20 ? "end" : "middle", fmt::format("{:.0f}", tick));
  }
  return svg + label((kLeft + kRight) / 2, y + 33, "middle", text);
}

std::string figure(double height, std::string_view text, const std::string& svg, const std::vector<Swatch>& legend) {
  std::string swatches;
  for (const Swatch& swatch : legend)
    swatches += fmt::format(R"(<i style="background:{}"></i>{})", swatch.color, escaped(swatch.text));
  return fmt::format(R"(<svg viewBox="0 0 {} {:.0f}" role="img" aria-label="{}">{}</svg>)", kWidth, height,
                     escaped(text), svg) +
         tag("div", swatches, "legend");
}

/// Keeps the end, which is what tells names apart, and cuts no character in two.
std::string shortened(const std::string& text) {
  if (text.size() <= kLongestLabel) return text;
  size_t first = text.size() - kLongestLabel + 2;
  while (first < text.size() && (text[first] & 0xc0) == 0x80) ++first;
  return "…" + text.substr(first);
}

std::string draw_series(const Series& series, const std::vector<Point>& pixels) {
  std::string svg;
  if (series.as_dots || pixels.size() == 1) {
    for (const Point& p : pixels)
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}"/>)", p.x, p.y, series.color);
    return svg;
  }
  std::map<int, Scale> columns;
  for (const Point& p : pixels) columns[static_cast<int>(p.x)].take(p.y);
  for (const auto& [x, range] : columns) {
    svg += fmt::format("{}{} {:.1f}", svg.empty() ? 'M' : 'L', x, range.low);
    if (range.high > range.low) svg += fmt::format("V{:.1f}", range.high);
  }
  return fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="1.3"/>)", svg, series.color);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : printable(text)) {
    markup +=
        std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  }
  return markup;
}

std::string tag(std::string_view name, std::string_view inner, std::string_view style_class) {
  return fmt::format("<{0}{1}>{2}</{0}>", name, style_class.empty() ? "" : fmt::format(" class=\"{}\"", style_class),
                     inner);
}

std::string page(std::string_view title_text, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title><style>{}</style></head><body>
{}</body></html>
)",
                     escaped(title_text), kStyle, body);
}

std::string section(std::string_view heading_text, std::string_view caption_text, std::string_view body) {
  return tag("section", tag("h2", escaped(heading_text)) + tag("p", escaped(caption_text)) + std::string(body)) + "\n";
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::string markup;
  for (const std::vector<std::string>& row : rows) {
    std::string cells;
    for (const std::string& cell : row) cells += tag(markup.empty() ? "th" : "td", cell);
    markup += tag("tr", cells);
  }
  return tag("table", markup);
}

std::string draw(const Chart& chart) {
  const auto height_of = [&](const Point& p) { return chart.is_logarithmic ? std::log10(p.y) : p.y; };
  Scale xs;
  Scale ys;
  for (const Series& series : chart.series) {
    for (const Point& p : series.points) {
      xs.take(p.x);
      if (std::isfinite(height_of(p))) ys.take(height_of(p));
    }
  }
  if (ys.high < ys.low) return tag("p", escaped("There is no " + chart.y_text + " to draw."));
  if (chart.is_logarithmic) ys = {std::floor(ys.low), std::floor(ys.high) + 1};
  const auto y_of = [&](double value) { return ys.place(value, kChartHeight, 10); };

  std::string svg = label(0, kChartHeight / 2, "start", chart.y_text) + x_axis(xs, kChartFloor, chart.x_text);
  for (const double tick : ys.ticks(5, chart.is_logarithmic ? 1 : 0)) {
    svg += line(kLeft, y_of(tick), kRight, y_of(tick), "#e2e8f0") +
           label(kLeft - 6, y_of(tick) + 4, "end",
                 fmt::format("{:.6g}", chart.is_logarithmic ? std::pow(10, tick) : tick));
  }
  std::vector<Swatch> legend;
  for (const Series& series : chart.series) {
    std::vector<Point> pixels;
    for (const Point& p : series.points) {
      if (std::isfinite(height_of(p))) pixels.push_back({xs.place(p.x, kLeft, kRight), y_of(height_of(p))});
    }
    svg += draw_series(series, pixels);
    if (!series.text.empty() && !pixels.empty()) legend.push_back({series.text, series.color});
  }
  for (const Marks& marks : chart.marks) {
    std::set<int> columns;
    for (const double x : marks.at)
      columns.insert(static_cast<int>(xs.place(std::clamp(x, xs.low, xs.high), kLeft, kRight)));
    for (const int x : columns) svg += line(x, marks.as_ticks ? kChartFloor - 7 : 6, x, kChartFloor, marks.color);
    if (!columns.empty() && !marks.text.empty()) legend.push_back({marks.text, marks.color});
  }
  return figure(kChartFloor + kAxisHeight, chart.y_text, svg, legend);
}

std::string draw(const Grid& grid) {
  constexpr double kRowHeight = 16;
  // A single step of a long run must still be seen.
  constexpr double kLeastCell = 3;
  const Scale xs{grid.first, grid.end};
  std::string svg;
  double y = 2;
  for (const Row& row : grid.rows) {
    svg += "<g>" + tag("title", escaped(row.text)) +
           label(kLeft - 6, y + 12, "end", shortened(row.text), row.is_strong ? "strong" : "");
    for (const Cell& cell : row.cells) {
      const double x = xs.place(cell.first, kLeft, kRight);
      const double width = std::max(kLeastCell, xs.place(cell.end, kLeft, kRight) - x);
      svg += fmt::format(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}">{}</rect>)", x, y, width,
                         kRowHeight - 1, cell.color, cell.text.empty() ? "" : tag("title", escaped(cell.text)));
      if (cell.label_text.empty()) continue;
      const double needed = 7 * static_cast<double>(cell.label_text.size()) + 6;
      if (width > needed) {
        svg += label(x + width / 2, y + 12, "middle", cell.label_text, "inside");
      } else if (row.cells.size() == 1 && x + width + needed < kRight) {
        svg += label(x + width + 6, y + 12, "start", cell.label_text);
      }
    }
    svg += "</g>";
    y += kRowHeight;
  }
  if (grid.x_text.empty()) return figure(y + 2, "", svg, grid.legend);
  return figure(y + 2 + kAxisHeight, grid.x_text, svg + x_axis(xs, y + 2, grid.x_text), grid.legend);
}

}  // namespace lockstep::html
