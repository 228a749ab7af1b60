# Rscript peers.R PACKAGE PEER FOLDER BUDGET: time one R peer, and print its answer as JSON.

arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
budget <- as.numeric(arguments[4])
suppressMessages(library(package, character.only = TRUE))
read <- function(name) {
  read.csv(file.path(arguments[3], paste0(name, ".csv")), stringsAsFactors = TRUE)
}
processor <- function() sum(proc.time()[c("user.self", "sys.self")])

# As `timed` in measuring.py.
timed <- function(call) {
  call()
  calls <- 0
  start <- processor()
  while (calls == 0 || processor() - start < budget) {
    result <- call()
    calls <- calls + 1
  }
  c(list(seconds = (processor() - start) / calls), result)
}

wisconsin <- function() {
  poll <- read("poll")
  covariates <- setdiff(names(poll), "vote")
  data.frame(lapply(poll[covariates], factor), y = as.numeric(poll$vote == 0))
}

# A function that rakes the poll, so that the design is made before the clock starts.
raker <- function(poll) {
  margins <- read("margins")
  totals <- nrow(poll) * c(1, margins$share[duplicated(margins$variable)])
  formula <- reformulate(as.character(unique(margins$variable)))
  design <- svydesign(~1, weights = rep(1, nrow(poll)), data = poll)
  function() calibrate(design, formula, totals, calfun = "raking")
}

one_share <- function() {
  rake <- raker(wisconsin())
  timed(function() {
    mean <- svymean(~y, rake())
    list(share = unname(coef(mean)), se = c(SE(mean)))
  })
}

# One call for each variable takes all the questions, which is faster than a call for each pair.
crosstab <- function() {
  poll <- read("poll")
  rake <- raker(poll)
  questions <- grep("^q", names(poll), value = TRUE)
  found <- timed(function() {
    raked <- rake()
    by <- function(name) svyby(reformulate(questions), reformulate(name), raked, svymean)
    list(tables = lapply(setdiff(names(poll), questions), by))
  })
  cells <- do.call(rbind, lapply(found$tables, function(table) {
    labels <- strcapture(
      "(.*):(q..)(.)", names(coef(table)), data.frame(group = "", question = "", option = "")
    )
    data.frame(labels, estimate = unname(coef(table)), se = unname(unlist(SE(table))))
  }))
  list(seconds = found$seconds, cells = cells)
}

probit <- function(draws = 10000) {
  poll <- wisconsin()
  found <- timed(function() {
    list(betas = MCMCprobit(y ~ ., poll, burnin = 100, mcmc = draws, b0 = 0, B0 = 1 / 25))
  })
  betas <- as.matrix(found$betas)
  variances <- rowSums((betas %*% cov(model.matrix(y ~ ., poll))) * betas)
  list(seconds = found$seconds / draws, biserial = median(sqrt(variances / (1 + variances))))
}

# It fits the distinct cells, which is several times faster than a row for each respondent.
multilevel <- function() {
  centred <- function(rows) transform(rows, sex = sex - 0.5, race = race - 0.5)
  poll <- centred(read("poll"))
  frame <- centred(read("frame"))
  cells <- aggregate(cbind(yes = 1 - vote, no = vote) ~ ., poll, sum)
  model <- cbind(yes, no) ~ sex * race + prev +
    (1 | age) + (1 | education) + (1 | age:education) + (1 | area)
  timed(function() {
    # A point needs no standard errors, and glmmTMB's own predict builds the model again.
    fit <- glmmTMB(model, cells, binomial, se = FALSE)
    logits <- model.matrix(~ sex * race + prev, frame) %*% fixef(fit)$cond
    effects <- ranef(fit, condVar = FALSE)$cond
    for (group in names(effects)) {
      level <- do.call(paste, c(frame[strsplit(group, ":")[[1]]], sep = ":"))
      effect <- effects[[group]][match(level, rownames(effects[[group]])), 1]
      logits <- logits + ifelse(is.na(effect), 0, effect)
    }
    counts <- rowsum(cbind(plogis(logits), 1) * frame$count, frame$area)
    list(means = unname(counts[, 1] / counts[, 2]))
  })
}

set.seed(0)
found <- switch(arguments[2],
  calibrate = one_share(),
  svyby = crosstab(),
  MCMCprobit = probit(),
  glmmTMB = multilevel()
)
found$name <- paste(package, packageVersion(package))
cat("\n", jsonlite::toJSON(found, auto_unbox = TRUE, digits = NA), "\n", sep = "")
