<View>
{{ inner | safe }}
  <!-- Annotations use these controls, so Label Studio will not let them go. -->
  <View style="display: none">
    {% for control in controls %}
    {{ control | safe }}
    {% endfor %}
  </View>
</View>
