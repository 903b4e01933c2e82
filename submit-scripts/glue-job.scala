// Glue gives a job its own arguments too, so this passes on only --config, --start and --end.
object GlueJob {
  def main(args: Array[String]): Unit = {
    val ours = args.sliding(2).filter(pair => Set("--config", "--start", "--end")(pair(0)))
    dev.backfill.Main.hosted(Array("run") ++ ours.flatten)
  }
}
