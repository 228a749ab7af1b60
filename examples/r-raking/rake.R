# Rakes each area's latest poll to the population's margins, with the survey package.

# Everything is read as text, so that labels such as NA and 01 stay as they are.
read <- function(file) read.csv(file, colClasses = "character", na.strings = "", check.names = FALSE)
refusal <- function(area, reason) data.frame(area, option = NA, estimate = NA, se = NA, reason)

# Which of a margin's categories each person is in: a column of 0 and 1 for each.
indicators <- function(margin, people, covariates) {
  same <- function(name) outer(people[[name]], margin[[name]], "==")
  1 * Reduce(`&`, lapply(intersect(names(margin), covariates), same))
}

rake_area <- function(area, task) {
  people <- task$latest[task$latest$area == area, ]
  if (!nrow(people)) return(refusal(area, "needs a poll with respondents"))
  own <- lapply(task$margins, function(margin) margin[margin$area == area, ])
  if (!all(sapply(own, nrow))) return(refusal(area, "the source lacks the area"))

  # Turnout belongs in the weights if the population is of voters, and in the votes if not.
  turnout <- as.numeric(people$turnout)
  base <- if (is.null(people[["base_weight"]])) NA else as.numeric(people[["base_weight"]])
  base <- ifelse(is.na(base), 1, base) * if (task$voters) turnout else turnout^0
  options <- task$options
  votes <- outer(people$vote, options, "==") * if (task$voters) 1 else turnout
  votes[, options %in% task$absent$option[task$absent$area == area]] <- 0
  kept <- base > 0 & complete.cases(people[task$covariates])
  votes <- votes[kept, , drop = FALSE]
  if (sum(votes > 0) < 2) return(refusal(area, "needs two or more respondents"))

  x <- lapply(own, indicators, people[kept, ], task$covariates)
  if (!all(sapply(x, function(m) all(rowSums(m) > 0, colSums(m) > 0)))) {
    return(refusal(area, "the poll and the population have different categories"))
  }
  x <- do.call(cbind, x)
  targets <- unlist(lapply(own, function(margin) prop.table(as.numeric(margin$count))))
  free <- with(qr(x), pivot[seq_len(rank)]) # Each margin repeats the total.

  data <- data.frame(base = prop.table(base[kept]), x = I(x[, free, drop = FALSE]))
  design <- survey::svydesign(~1, weights = ~base, data = data)
  # calibrate needs it. Loaded here, so that its absence is not taken for margins that conflict.
  loadNamespace("MASS")
  raked <- tryCatch(
    suppressWarnings(survey::calibrate(
      design, ~ x - 1, targets[free],
      calfun = "raking", epsilon = 1e-11, maxit = task$max_iterations
    )),
    error = function(failure) NULL
  )
  if (is.null(raked) || max(abs(weights(raked) %*% x - targets)) > 1e-8) {
    return(refusal(area, "no weights can meet the margins"))
  }
  shares <- survey::svyratio(as.data.frame(votes), data.frame(rowSums(votes)), raked)
  data.frame(area, option = options, estimate = c(shares$ratio), se = sqrt(c(shares$var)), reason = NA)
}

estimates <- function() {
  if (!requireNamespace("survey", quietly = TRUE)) return(refusal(NA, "R's survey package is not installed"))
  margins <- lapply(Sys.glob("margin-*.csv"), read)
  if (!length(margins)) return(refusal(NA, "needs the population's margins"))
  settings <- read("task.csv")
  set.seed(as.integer(settings$seed)) # Raking draws nothing, but a sampler would.
  task <- list(
    margins = margins,
    voters = as.logical(settings$voters),
    max_iterations = as.integer(read("parameters.csv")$max_iterations),
    options = read("options.csv")$option,
    covariates = unique(read("covariates.csv")$variable),
    absent = read("absent.csv"),
    latest = read("latest.csv")
  )
  do.call(rbind, lapply(read("areas.csv")$area, rake_area, task))
}

# Each line of the input is a task's folder. Nothing is kept from one task to the next.
input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  start <- setwd(folder)
  write.csv(estimates(), "estimates.csv", row.names = FALSE, na = "")
  setwd(start)
  writeLines(paste("pollbench: finished", folder))
  flush(stdout())
}
