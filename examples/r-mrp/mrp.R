# The textbook MRP, with glmmTMB at its defaults. A logit of the vote among those who named an
# option has an intercept for each group, region and area, and the area's last result as a slope.
# Its predictions are added up over the cells. It has no model of turnout, and gives no interval.

# Everything is read as text, so that labels such as NA and 01 stay as they are.
read <- function(file) read.csv(file, colClasses = "character", na.strings = "", check.names = FALSE)
refusal <- function(area, reason) data.frame(area, option = NA, estimate = NA, reason)

# The covariates and wider places, under names that are safe in a formula.
predictors <- function(rows, covariates, nesting) {
  x <- data.frame(area = rows$area)
  variables <- unique(covariates$variable)
  for (i in seq_along(variables)) {
    values <- rows[[variables[i]]]
    is_number <- anyNA(covariates$level[covariates$variable == variables[i]])
    x[[paste0("covariate", i)]] <- if (is_number) as.numeric(values) else values
  }
  places <- split(nesting, nesting$name)
  for (i in seq_along(places)) {
    place <- places[[i]]$value[match(rows$area, places[[i]]$area)]
    x[[paste0("place", i)]] <- ifelse(is.na(place), "", place)
  }
  x
}

# A number, or a covariate of two levels, is a fixed effect. Other groups have varying intercepts.
model_terms <- function(people, cells) {
  term <- function(name) {
    seen <- unique(people[[name]])
    is_binary <- startsWith(name, "covariate") && length(union(seen, cells[[name]])) == 2
    if (length(seen) < 2) return(NULL)
    if (is.numeric(seen) || is_binary) name else sprintf("(1 | %s)", name)
  }
  c("1", unlist(lapply(names(people), term)))
}

# Each cell's chance of choosing one option.
chances <- function(chose, weight, people, cells, last_result) {
  if (!any(chose) || all(chose)) return(rep(mean(chose), nrow(cells)))
  # Two areas leave nothing to learn a slope from.
  if (length(unique(people$area)) > 2 && !anyNA(last_result[c(people$area, cells$area)])) {
    # glmmTMB needs a predictor on a scale near 1, which a small party's shares are not.
    last_result <- (last_result - mean(last_result, na.rm = TRUE)) / max(sd(last_result, na.rm = TRUE), 1e-9)
    people$previous <- last_result[people$area]
    cells$previous <- last_result[cells$area]
  }
  formula <- reformulate(model_terms(people, cells), quote(cbind(yes, no)))
  # Fitting the distinct cells is several times faster than a row for each respondent.
  cell <- do.call(paste, c(people, sep = "\r"))
  counts <- rowsum(cbind(yes = weight * chose, no = weight * !chose), cell, reorder = FALSE)
  fit <- glmmTMB::glmmTMB(formula, cbind(people[!duplicated(cell), , drop = FALSE], counts), binomial)
  predict(fit, cbind(cells, yes = 0, no = 1), type = "response", allow.new.levels = TRUE)
}

estimates <- function() {
  if (!requireNamespace("glmmTMB", quietly = TRUE)) return(refusal(NA, "R's glmmTMB is not installed"))
  if (!file.exists("cells.csv")) return(refusal(NA, "needs the population's cells"))
  nation <- read("task.csv")$nation
  options <- read("options.csv")$option
  areas <- read("areas.csv")
  covariates <- read("covariates.csv")
  nesting <- read("nesting.csv")
  absent <- read("absent.csv")
  history <- read("history.csv")
  history <- history[history$election == max("", history$election), ]
  cells <- read("cells.csv")
  people <- read("latest.csv")
  if (!nrow(people)) return(refusal(NA, "needs a poll with respondents"))

  # The nation's rows repeat those of its areas.
  by_area <- !all(people$area %in% nation) && !all(cells$area %in% nation)
  people <- people[(people$area %in% nation) != by_area, ]
  cells <- cells[(cells$area %in% nation) != by_area, ]
  stands <- function(rows, option) !rows$area %in% absent$area[absent$option == option]
  base <- if (is.null(people[["base_weight"]])) NA else as.numeric(people[["base_weight"]])
  weight <- ifelse(is.na(base), 1, base) * as.numeric(people$turnout)
  x <- predictors(people, covariates, nesting)
  kept <- people$vote %in% options & weight > 0 & complete.cases(x)
  if (sum(kept) < 2 || !nrow(cells)) return(refusal(NA, "needs two or more respondents, and their cells"))
  weight <- weight / mean(weight[kept])
  frame <- predictors(cells, covariates, nesting)

  of_option <- function(option) {
    fitted <- kept & stands(people, option)
    last <- history[history$option == option, ]
    last_result <- setNames(as.numeric(last$share), last$area)
    if (!any(fitted)) return(rep(0, nrow(cells)))
    chose <- people$vote[fitted] == option
    chances(chose, weight[fitted], x[fitted, , drop = FALSE], frame, last_result) * stands(cells, option)
  }
  if (length(options) == 2 && !nrow(absent)) {
    first <- of_option(options[1])
    chance <- cbind(first, 1 - first)
  } else {
    chance <- do.call(cbind, lapply(options, of_option))
  }

  count <- as.numeric(cells$count)
  votes <- rowsum(count * prop.table(chance, 1), cells$area)
  if (by_area && nation %in% areas$area) {
    size <- as.numeric(areas$size[match(rownames(votes), areas$area)])
    total <- colSums(if (anyNA(size)) votes else size * prop.table(votes, 1))
    votes <- rbind(votes, matrix(total, 1, dimnames = list(nation)))
  }
  shares <- prop.table(votes, 1)
  shares <- shares[rownames(shares) %in% areas$area & complete.cases(shares), , drop = FALSE]
  rows <- expand.grid(area = rownames(shares), option = options, stringsAsFactors = FALSE)
  rest <- refusal(NA, "needs the area's cells, and a respondent for an option that stands there")
  if (nrow(shares)) rbind(cbind(rows, estimate = c(shares), reason = NA), rest) else rest
}

input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  start <- setwd(folder)
  write.csv(estimates(), "estimates.csv", row.names = FALSE, na = "")
  setwd(start)
  writeLines(paste("pollbench: finished", folder))
  flush(stdout())
}
