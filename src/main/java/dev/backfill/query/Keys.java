package dev.backfill.query;

import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
final class Keys {
  static boolean isTemporal(DataType type) {
    return type.equals(DataTypes.DateType) || type.equals(DataTypes.TimestampType) || type.equals(DataTypes.TimestampNTZType);
  }
}
