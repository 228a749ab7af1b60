# An external estimator that reads every file of each task, and gives the options even shares.
input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  files <- list.files(folder, "[.]csv$", full.names = TRUE)
  tables <- setNames(lapply(files, read.csv, colClasses = "character"), basename(files))
  options <- tables$options.csv$option
  rows <- expand.grid(option = options, area = tables$areas.csv$area)
  rows$estimate <- 1 / length(options)
  write.csv(rows, file.path(folder, "estimates.csv"), row.names = FALSE)
  writeLines(paste("pollbench: finished", folder))
  flush(stdout())
}
