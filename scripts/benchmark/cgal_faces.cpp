// CGAL's Efficient RANSAC, with its normals: cgal_faces POINTS LABELS EPSILON GAP NORMAL_COSINE FEWEST
// POINTS holds doubles, three a point, and LABELS gets an int32 a point. It prints the seconds, without the files'.

#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Shape_detection/Efficient_RANSAC.h>
#include <CGAL/pca_estimate_normals.h>
#include <CGAL/property_map.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <tuple>
#include <vector>

namespace detection = CGAL::Shape_detection;
using Kernel = CGAL::Exact_predicates_inexact_constructions_kernel;
// The search reorders its input, so each point carries its row.
using Row = std::tuple<Kernel::Point_3, Kernel::Vector_3, int>;
using Points = CGAL::Nth_of_tuple_property_map<0, Row>;
using Normals = CGAL::Nth_of_tuple_property_map<1, Row>;
using Traits = detection::Efficient_RANSAC_traits<Kernel, std::vector<Row>, Points, Normals>;

int main(int count, char** arguments) {
  if (count != 7) return 2;
  std::vector<Row> rows;
  std::ifstream input(arguments[1], std::ios::binary);
  for (double at[3]; input.read(reinterpret_cast<char*>(at), sizeof at);)
    rows.emplace_back(Kernel::Point_3(at[0], at[1], at[2]), CGAL::NULL_VECTOR, rows.size());

  const auto start = std::chrono::steady_clock::now();
  CGAL::get_default_random() = CGAL::Random(0);
  CGAL::pca_estimate_normals<CGAL::Sequential_tag>(rows, 12, CGAL::parameters::point_map(Points()).normal_map(Normals()));
  detection::Efficient_RANSAC<Traits> ransac;
  ransac.set_input(rows);
  ransac.add_shape_factory<detection::Plane<Traits>>();
  ransac.add_shape_factory<detection::Cylinder<Traits>>();
  ransac.add_shape_factory<detection::Cone<Traits>>();
  ransac.add_shape_factory<detection::Sphere<Traits>>();
  ransac.add_shape_factory<detection::Torus<Traits>>();
  detection::Efficient_RANSAC<Traits>::Parameters settings;
  settings.epsilon = std::stod(arguments[3]);
  settings.cluster_epsilon = std::stod(arguments[4]);
  settings.normal_threshold = std::stod(arguments[5]);
  settings.min_points = std::stoul(arguments[6]);
  ransac.detect(settings);
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << "\n";

  std::vector<int32_t> labels(rows.size(), -1);
  int32_t number = 0;
  for (const auto& shape : ransac.shapes()) {
    for (const auto index : shape->indices_of_assigned_points()) labels[std::get<2>(rows[index])] = number;
    ++number;
  }
  std::ofstream(arguments[2], std::ios::binary).write(reinterpret_cast<char*>(labels.data()), 4 * labels.size());
}
