// Times PCL's FPFH or ISS, with OpenMP, and prints the seconds as JSON. peers.py builds and calls it.
//
//     pcl_time fpfh|iss CLOUD THREADS RADIUS SUPPRESSION_RADIUS
//
// CLOUD holds rows of six 32-bit floats: a point and its normal.

#include <pcl/features/fpfh_omp.h>
#include <pcl/keypoints/iss_3d.h>
#include <pcl/point_types.h>
#include <pcl/search/kdtree.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <string>

int main(int count, char** arguments) {
  if (count != 6) return 2;
  const int threads = std::stoi(arguments[3]);
  const double radius = std::stod(arguments[4]);
  auto points = pcl::make_shared<pcl::PointCloud<pcl::PointXYZ>>();
  auto normals = pcl::make_shared<pcl::PointCloud<pcl::Normal>>();
  std::ifstream file(arguments[2], std::ios::binary);
  for (float row[6]; file.read(reinterpret_cast<char*>(row), sizeof row);) {
    points->emplace_back(row[0], row[1], row[2]);
    normals->emplace_back(row[3], row[4], row[5]);
  }
  if (points->empty()) return 1;

  const auto start = std::chrono::steady_clock::now();
  // Neither method needs its neighbours sorted.
  auto tree = pcl::make_shared<pcl::search::KdTree<pcl::PointXYZ>>(false);
  std::size_t results = 0;
  if (std::string(arguments[1]) == "fpfh") {
    pcl::FPFHEstimationOMP<pcl::PointXYZ, pcl::Normal, pcl::FPFHSignature33> fpfh(threads);
    pcl::PointCloud<pcl::FPFHSignature33> histograms;
    fpfh.setInputCloud(points);
    fpfh.setInputNormals(normals);
    fpfh.setSearchMethod(tree);
    fpfh.setRadiusSearch(radius);
    fpfh.compute(histograms);
    results = histograms.size();
  } else {
    pcl::ISSKeypoint3D<pcl::PointXYZ, pcl::PointXYZ> iss(radius);
    pcl::PointCloud<pcl::PointXYZ> keypoints;
    iss.setInputCloud(points);
    iss.setSearchMethod(tree);
    iss.setNonMaxRadius(std::stod(arguments[5]));
    iss.setNumberOfThreads(threads);
    iss.compute(keypoints);
    results = keypoints.size();
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << "{\"seconds\": " << taken.count() << ", \"results\": " << results << "}\n";
}
